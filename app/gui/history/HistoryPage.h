#pragma once

#include "control/history/History.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace kwb {

class HistoryModel;
class Workspace;

/// The page on which the user finds a past run, and opens, repeats, compares, renames or deletes
/// it.
class HistoryPage : public QWidget
{
public:
    explicit HistoryPage(Workspace &workspace);

protected:
    void showEvent(QShowEvent *event) override;

private:
    QLayout *makeButtons();
    void showRuns(const std::vector<StoredRun> &runs, std::int64_t inputBytes);
    void updateButtonsAndCount();
    std::vector<std::string> selectedIds() const;
    /// Loads each selected run into the workspace, and calls `use` with the run's index there.
    void loadSelected(const std::function<void(int)> &use);
    /// Asks a question, and calls `action` with the ids of the selected runs if the user agrees.
    void confirm(const QString &title, const std::string &question,
                 const std::function<void(const std::vector<std::string> &)> &action);
    void askToDelete();
    void askToFreeInputs();

    Workspace &m_workspace;
    HistoryModel *m_model;
    QTableView *m_table;
    QLabel *m_countLabel;
    QLabel *m_details;
    std::int64_t m_inputBytes = 0; ///< the room that the copies of input files take
    /// Each button, with a flag that says whether it works on several selected runs.
    std::vector<std::pair<QPushButton *, bool>> m_buttons;
};

} // namespace kwb
