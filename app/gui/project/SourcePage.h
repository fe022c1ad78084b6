#pragma once

#include "common/model/Finding.h"

#include <QWidget>

#include <filesystem>

class QLabel;
class QLineEdit;
class QTabWidget;

namespace kwb {

class Project;
class SourceEditor;

/// An editor for each source and header of the project, with find and the compiler's messages.
class SourcePage : public QWidget
{
public:
    explicit SourcePage(Project &project);

    void showFind();
    /// Of a run, to be marked besides the compiler's errors.
    void setFindings(std::vector<Finding> findings);
    /// `file` as findings name it.
    void goTo(const std::string &file, int line);

private:
    QWidget *makeConflictBar();
    QWidget *makeFindBar();
    SourceEditor *editor(int tab) const;
    void follow();
    void showState();
    void find(bool forward, bool fromSelectionStart);

    Project &m_project;
    std::vector<Finding> m_findings;
    QTabWidget *m_tabs;
    std::vector<std::filesystem::path> m_paths; ///< of the tabs
    std::filesystem::path m_conflict;
    QLabel *m_conflictText;
    QLabel *m_state;
    QLineEdit *m_findText;
    QLabel *m_findState;
};

} // namespace kwb
