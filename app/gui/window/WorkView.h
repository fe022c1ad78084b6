#pragma once

#include "gui/window/Page.h"

#include <QWidget>

class QTabWidget;

namespace kwb {

class AccuracyPage;
class FileActions;
class FindingsPane;
class SetupBar;
class SourcePage;
class VerdictStrip;
class WindowActions;
class Workspace;

/// The view in which the work is done: the set-up bar, the verdict, and below them the pages with
/// the findings pane at their side. It turns to the page that a panel or a new run calls for.
class WorkView : public QWidget
{
public:
    WorkView(Workspace &workspace, const WindowActions &windowActions, FileActions &files);

private:
    void makePages();
    void makeToolButtons();
    void connectFindingsPane();
    void connectExports(FileActions &files);
    void connectRequests();
    void showPage(Page page);
    void showPageForRun();

    Workspace &m_workspace;
    const WindowActions &m_actions;
    SetupBar *m_setup;
    VerdictStrip *m_verdict;
    QTabWidget *m_pages;
    SourcePage *m_source;
    AccuracyPage *m_accuracy;
    FindingsPane *m_findings;
    bool m_showedThisProject = false; ///< whether the run that was shown last was the project's
};

} // namespace kwb
