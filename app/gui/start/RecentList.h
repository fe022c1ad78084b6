#pragma once

#include "control/history/History.h"

#include <QTreeWidget>

#include <functional>

class QSettings;

namespace kwb {

class Workspace;

/// Lists the latest files, watched programs and runs. A click or Return takes one up again.
class RecentList : public QTreeWidget
{
public:
    RecentList(Workspace &workspace, QSettings &settings);

protected:
    void keyPressEvent(QKeyEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
    void showEvent(QShowEvent *event) override;

private:
    void fill(const std::vector<StoredRun> &runs);
    void addRow(const QString &kind, const QString &name, const QString &details,
                std::function<void()> resume);
    void resume(QTreeWidgetItem *item);

    Workspace &m_workspace;
    QSettings &m_settings;
    std::vector<std::function<void()>> m_resumers; ///< by row
};

} // namespace kwb
