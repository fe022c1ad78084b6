#pragma once

#include "control/history/History.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace kwb {

class HistoryModel;
class Workspace;

/// Finds a past run, and opens, repeats, compares, renames or deletes it.
class HistoryPage : public QWidget
{
public:
    explicit HistoryPage(Workspace &workspace);

protected:
    void showEvent(QShowEvent *event) override;

private:
    QLayout *makeButtons();
    void showRuns(const std::vector<StoredRun> &runs);
    void follow();
    std::vector<std::string> selectedIds() const;
    /// Gives `use` each selected run's place on the shelf.
    void withSelected(const std::function<void(int)> &use);
    void askToDelete();

    Workspace &m_workspace;
    HistoryModel *m_model;
    QTableView *m_table;
    QLabel *m_count;
    /// Each with whether it takes several runs.
    std::vector<std::pair<QPushButton *, bool>> m_buttons;
};

} // namespace kwb
