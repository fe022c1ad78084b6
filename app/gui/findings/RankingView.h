#pragma once

#include "gui/window/Workspace.h"

#include <QWidget>

class QPushButton;
class QTreeWidget;

namespace kwb {

/// Ranks the configurations (combinations of parameter values) that a tuning run tried, best first.
/// The ranking is for the device and the size n of the selected measurement.
class RankingView : public QWidget
{
public:
    explicit RankingView(Workspace &workspace);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void showRanking();

    Workspace &m_workspace;
    QTreeWidget *m_table;
    QPushButton *m_applyButton;
    std::vector<PointRef> m_rows;
    Configuration m_winner;
};

} // namespace kwb
