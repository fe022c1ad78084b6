#pragma once

#include "common/model/Finding.h"
#include "control/results/LineMap.h"
#include "control/results/RunSources.h"
#include "gui/profile/LineHeat.h"

#include <QWidget>

#include <filesystem>

class QLabel;
class QLineEdit;
class QTabWidget;

namespace kwb {

class Project;
class RunSourceBar;
class SourceEditor;
class Workspace;

/// The page with an editor for each source and header of the project, a find bar, and the
/// compiler's messages. The editors mark what the selected point found and counted. Where a file is
/// not open or has changed, a last, read-only tab shows the text that the run used.
class SourcePage : public QWidget
{
public:
    explicit SourcePage(Workspace &workspace);
    ~SourcePage() override;

    void showFind();
    /// Shows a line of the shown run's source. `file` is named as in the run's findings.
    void goTo(const std::string &file, std::int64_t line);
    /// Whether the chosen finding has a line that the page has not shown yet, or is hiding.
    bool owesChosenFinding() const { return m_chosen.line && !(m_hasShownChosen && isVisible()); }

protected:
    void showEvent(QShowEvent *event) override;

private:
    QWidget *makeConflictBar();
    QWidget *makeFindBar();
    void find(bool forward, bool fromSelectionStart);
    SourceEditor *editor(int tab) const;
    /// The tab of one of the project's files, or -1.
    int tabOf(const std::filesystem::path &path) const;
    void showTab(int tab, std::int64_t line, std::optional<std::int64_t> alsoShown = {});
    void goToBuildError();
    void updateEditors();
    void showState();

    // The shown run's side of the page, in SourcePageRun.cpp.
    void followRun();
    void followSelection();
    void followChoice(const Finding &finding);
    void showFirstFinding();
    /// Like goTo(), but leaves the keyboard's focus where it is.
    void showLine(const std::string &file, std::int64_t line);
    const RunFile *runFileAt(const std::filesystem::path &path) const;
    /// The path of a file that the shown run names.
    std::filesystem::path pathInRun(const std::string &file) const;
    /// Maps the lines that the run used to those that the editor in `tab` holds now.
    LineMap editOf(const RunFile &file, int tab) const;
    void showCopy(const RunFile &file, std::int64_t line, std::optional<std::int64_t> alsoShown);
    void showOtherVersion();
    void showResults();
    void describeCurrentTab();

    Workspace &m_workspace;
    Project &m_project;
    std::vector<RunFile> m_runFiles;
    std::vector<Finding> m_findings; ///< of the selected point
    Finding m_chosen;                ///< the finding whose trail is shown
    bool m_hasShownChosen = false;
    bool m_followsRun = false; ///< the user has not moved the cursor since the run was first shown
    LineHeat m_heat;
    SourceEditor *m_copy = nullptr; ///< the tab with the run's text of `m_copyPath`, if it is open
    std::filesystem::path m_copyPath;
    RunSourceBar *m_runBar;
    QTabWidget *m_tabs;
    std::vector<std::filesystem::path> m_paths; ///< the file of each tab before the run's copy
    std::filesystem::path m_conflict; ///< a file that was edited both here and on disk, if any
    QLabel *m_conflictText;
    QLabel *m_heatLegend;
    QLabel *m_state;
    QLineEdit *m_findText;
    QLabel *m_findState;
};

} // namespace kwb
