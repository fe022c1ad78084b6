#include "gui/window/WorkView.h"

#include "gui/accuracy/AccuracyPage.h"
#include "gui/advice/AdviceBar.h"
#include "gui/buffers/DataPage.h"
#include "gui/findings/FindingsList.h"
#include "gui/findings/FindingsPane.h"
#include "gui/history/HistoryPage.h"
#include "gui/project/ArgumentsPage.h"
#include "gui/project/SourcePage.h"
#include "gui/results/ResultsPage.h"
#include "gui/setup/SetupBar.h"
#include "gui/shrink/ShrinkDialog.h"
#include "gui/window/FileActions.h"
#include "gui/window/Theme.h"
#include "gui/window/VerdictStrip.h"
#include "gui/window/WindowActions.h"
#include "gui/window/Workspace.h"

#include <QBoxLayout>
#include <QMenu>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

namespace kwb {

WorkView::WorkView(Workspace &workspace, const WindowActions &windowActions, FileActions &files)
    : m_workspace(workspace), m_actions(windowActions),
      m_setup(new SetupBar(workspace, windowActions)), m_verdict(new VerdictStrip(workspace)),
      m_pages(withNames(new QTabWidget, "pages", "Pages")), m_source(new SourcePage(workspace)),
      m_accuracy(new AccuracyPage(workspace)), m_findings(new FindingsPane(workspace))
{
    auto *splitter = withNames(new QSplitter, "pagesAndFindings");
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(6);
    splitter->addWidget(m_pages);
    splitter->addWidget(m_findings);
    splitter->setStretchFactor(0, 1);
    splitter->setSizes({880, 380});

    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 6);
    layout->addWidget(m_setup);
    layout->addWidget(m_verdict);
    layout->addWidget(splitter, 1);
    m_verdict->setAdvice(new AdviceBar(workspace));

    makeToolButtons(); // first, so that Tab reaches them before a page's editor takes that key
    makePages();
    connectFindingsPane();
    connectExports(files);
    connectRequests();
}

void WorkView::makePages()
{
    const std::array<QWidget *, pageTitles.size()> pages = {
        new ResultsPage(m_workspace), m_source,
        new DataPage(m_workspace),    new ArgumentsPage(m_workspace.project(), m_actions["saveAs"]),
        new HistoryPage(m_workspace), m_accuracy};
    m_pages->setDocumentMode(true);
    m_pages->tabBar()->setAccessibleName("Pages");
    for (std::size_t page = 0; page < pages.size(); ++page) {
        pages[page]->layout()->setContentsMargins(0, 6, 0, 0); // in line with the verdict's edges
        m_pages->setTabToolTip(m_pages->addTab(pages[page], pageTitles[page]),
                               QString("Ctrl+%1").arg(page + 1));
    }

    QWidgetList views =
        findChild<QWidget *>("charts")->findChildren<QWidget *>(Qt::FindDirectChildrenOnly);
    views << findChild<QWidget *>("results");
    for (QWidget *view : views) {
        view->setContextMenuPolicy(Qt::ActionsContextMenu);
        view->addActions({m_actions["diagnose"], m_actions["profile"], m_actions["reproduce"]});
    }
}

/// Puts the tools that examine a kernel at the end of the row of tabs.
void WorkView::makeToolButtons()
{
    QAction *shrink = ShrinkDialog::makeAction(
        m_workspace, *static_cast<FindingsList *>(findChild<QWidget *>("findings")), this);
    static_cast<QMenu *>(m_actions["limit"]->parent())->insertAction(m_actions["limit"], shrink);

    auto *menu = new QMenu(this);
    menu->setToolTipsVisible(true);
    menu->addActions({m_actions["limitMenu"], shrink, m_actions["reproduce"],
                      m_actions["copyCommand"], m_actions["showFindings"]});
    auto *more = withNames(new QToolButton, "moreTools", "More tools");
    more->setText("More ");
    more->setMenu(menu);
    more->setPopupMode(QToolButton::InstantPopup);

    auto *corner = new QWidget;
    auto *row = new QHBoxLayout(corner);
    row->setContentsMargins(0, 0, 0, 2);
    row->setSpacing(2);
    for (QToolButton *button :
         {makeToolButton(m_actions["diagnose"]), makeToolButton(m_actions["profile"]),
          makeToolButton(m_actions["limit"]), more})
        row->addWidget(button);
    m_pages->setCornerWidget(corner);
}

/// The pane comes and goes with its content. In between, the user may show or hide it.
void WorkView::connectFindingsPane()
{
    QAction *toggle = m_actions["showFindings"];
    m_findings->hide();
    connect(toggle, &QAction::toggled, m_findings, &QWidget::setVisible);
    connect(toggle, &QAction::triggered, this, [this](bool isShown) {
        if (isShown)
            m_findings->currentWidget()->setFocus();
    });
    for (const auto &[name, direction] :
         {std::pair("nextFinding", 1), std::pair("previousFinding", -1)}) {
        connect(m_actions[name], &QAction::triggered, this, [this, toggle, step = direction] {
            toggle->setChecked(true);
            // The chosen finding is not passed over before the user has seen its line.
            m_findings->step(m_source->owesChosenFinding() ? 0 : step);
        });
    }
    const auto follow = [this, toggle] { toggle->setChecked(m_findings->hasContent()); };
    connect(m_findings, &FindingsPane::hasContentChanged, this, follow);
    connect(&m_workspace, &Workspace::runChanged, this, [this, toggle] {
        if (m_findings->hasContent())
            toggle->setChecked(true);
    });
}

/// Export CSV writes what the user is looking at: the measurement on the Accuracy page, and
/// otherwise the shown run.
void WorkView::connectExports(FileActions &files)
{
    QAction *csv = m_actions["exportCsv"];
    QAction *others = m_actions["exportMenu"];
    const auto showsAccuracy = [this] { return m_pages->currentWidget() == m_accuracy; };
    connect(csv, &QAction::triggered, this, [this, showsAccuracy, &files] {
        showsAccuracy() ? m_accuracy->exportCsv() : files.exportRun(Export::Csv);
    });
    connect(m_actions["exportChart"], &QAction::triggered, this, [this] {
        findChild<QStackedWidget *>("charts")->currentWidget()->actions().at(0)->trigger();
    });

    const auto updateExports = [=, this] {
        const bool hasResults =
            showsAccuracy() ? m_accuracy->hasResults() : m_workspace.shownRun() != nullptr;
        enable(csv, hasResults ? "" : "There are no results yet");
        others->setEnabled(hasResults && !showsAccuracy());
    };
    connect(&m_workspace, &Workspace::setupChanged, this, updateExports);
    connect(&m_workspace, &Workspace::runChanged, this, updateExports);
    connect(m_pages, &QTabWidget::currentChanged, this, updateExports);
    updateExports();
}

void WorkView::connectRequests()
{
    connect(&m_workspace, &Workspace::pageRequested, this, [this](Page page) {
        showPage(page);
        m_pages->currentWidget()->setFocus();
    });
    connect(&m_workspace, &Workspace::sourceRequested, this,
            [this](const std::string &file, int line) {
                showPage(Page::Source);
                m_source->goTo(file, line);
            });
    connect(&m_workspace, &Workspace::elementRequested, this, [this] { showPage(Page::Data); });
    connect(&m_workspace, &Workspace::optionRequested, this, [this](const std::string &name) {
        if (!m_setup->focusOption(name))
            emit m_workspace.pageRequested(Page::Arguments);
    });
    connect(m_actions["find"], &QAction::triggered, this, [this] {
        emit m_workspace.pageRequested(Page::Source);
        m_source->showFind();
    });
    connect(&m_workspace, &Workspace::runChanged, this, &WorkView::showPageForRun);
    connect(&m_workspace.project(), &Project::opened, this, [this] {
        if (m_workspace.project().origin() == Project::Origin::Unsaved)
            emit m_workspace.pageRequested(Page::Source);
    });
}

void WorkView::showPage(Page page)
{
    m_pages->setCurrentIndex(static_cast<int>(page));
}

/// A diagnosis has no curve unless it has time steps, so its findings are shown beside the source.
/// Someone who edits the source or looks at the data, and runs again, stays on that page.
void WorkView::showPageForRun()
{
    const bool isSameProject =
        std::exchange(m_showedThisProject, m_workspace.showsThisProject()) && m_showedThisProject;
    const Run *run = m_workspace.shownRun();
    const auto current = static_cast<Page>(m_pages->currentIndex());
    if (!run ||
        (m_workspace.earlierIndex() >= 0 && (current == Page::Source || current == Page::Data)))
        return;
    const Setup &setup = run->setup;
    if (setup.kind == StudyKind::Diagnose && setup.scenario.steps.text.empty())
        showPage(Page::Source);
    else if (!isSameProject || setup.kind == StudyKind::Profile ||
             (current != Page::Source && current != Page::Data))
        showPage(Page::Results);
}

} // namespace kwb
