#pragma once

#include "common/model/Finding.h"
#include "gui/profile/LineHeat.h"

#include <QWidget>

#include <filesystem>

class QLabel;
class QLineEdit;
class QTabWidget;

namespace kwb {

class Project;
class SourceEditor;

/// The page with an editor for each source and header of the project, a find bar, and the
/// compiler's messages.
class SourcePage : public QWidget
{
public:
    explicit SourcePage(Project &project);

    void showFind();
    /// Sets what a run found and counted. The editors mark the lines of the findings and of their
    /// trails, in addition to the lines of the compiler's errors.
    void setResults(std::vector<Finding> findings, LineHeat heat);
    /// Shows a line of `file`, whose path is relative to the scenario's base folder.
    void goTo(const std::string &file, int line);

private:
    QWidget *makeConflictBar();
    QWidget *makeFindBar();
    SourceEditor *editor(int tab) const;
    void updateEditors();
    void showResults(SourceEditor &shown, const std::filesystem::path &file) const;
    void showState();
    void find(bool forward, bool fromSelectionStart);

    Project &m_project;
    std::vector<Finding> m_findings;
    LineHeat m_heat;
    QTabWidget *m_tabs;
    std::vector<std::filesystem::path> m_paths; ///< the file of each tab
    std::filesystem::path m_conflict; ///< a file that was edited both here and on disk, if any
    QLabel *m_conflictText;
    QLabel *m_heatLegend;
    QLabel *m_state;
    QLineEdit *m_findText;
    QLabel *m_findState;
};

} // namespace kwb
