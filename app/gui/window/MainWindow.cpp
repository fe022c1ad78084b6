#include "gui/window/MainWindow.h"

#include "gui/start/StartPage.h"
#include "gui/watch/WatchWindow.h"
#include "gui/window/FileActions.h"
#include "gui/window/NoticeBar.h"
#include "gui/window/Theme.h"
#include "gui/window/WindowActions.h"
#include "gui/window/WindowSettings.h"
#include "gui/window/WorkView.h"
#include "gui/window/Workspace.h"

#include <QAction>
#include <QCloseEvent>
#include <QMimeData>
#include <QSettings>
#include <QStackedWidget>
#include <QVBoxLayout>

namespace kwb {

MainWindow::MainWindow(Workspace &workspace, QSettings &settings)
    : m_workspace(workspace), m_settings(settings),
      m_files(new FileActions(this, workspace, settings)),
      m_views(withNames(new QStackedWidget, "views"))
{
    setCentralWidget(new QWidget);
    auto *layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(makeNoticeBar());
    layout->addWidget(m_views, 1);

    m_actions = new WindowActions(*this, workspace, settings, *m_files);
    m_views->insertWidget(StartView, new StartPage(workspace, *m_actions, settings));
    m_views->insertWidget(WorkingView, new WorkView(workspace, *m_actions, *m_files));
    setAcceptDrops(true);
    workspace.setReplaceConfirmation(
        [this](const std::function<void()> &action) { m_files->confirmUnsavedWork(action); });
    connect((*m_actions)["watch"], &QAction::triggered, this, &MainWindow::showWatchWindow);
    connect(&workspace, &Workspace::setupChanged, this, &MainWindow::updateTitle);

    restoreLayout(*this, settings);
    restoreSetup(workspace, settings);
    (*m_actions)["options"]->setChecked(settings.value("layout/showsOptions").toBool());
    connectViews();
    showView(settings.value("layout/showsWork").toBool() ? WorkingView : StartView);
}

QWidget *MainWindow::makeNoticeBar()
{
    auto *bar = new NoticeBar;
    bar->showRemediesOf(m_workspace);
    connect(&m_workspace, &Workspace::notice, bar, &NoticeBar::post);
    connect(&m_workspace, &Workspace::runChanged, bar, &QWidget::hide);
    connect(&m_workspace.project(), &Project::opened, bar, &QWidget::hide);
    connect(&m_workspace, &Workspace::inventoryChanged, bar, [this, bar] {
        if (m_workspace.inventory() && m_workspace.devices().empty() &&
            !m_workspace.awaitedMachine())
            bar->post(Severity::Error, qt(m_workspace.whyNotRunnable()));
    });
    return bar;
}

/// Leaves the start page as soon as there is work to show.
void MainWindow::connectViews()
{
    const auto showWork = [this] { showView(WorkingView); };
    connect((*m_actions)["startPage"], &QAction::triggered, this, [this] { showView(StartView); });
    for (const char *name : {"run", "options", "showFindings"})
        connect((*m_actions)[name], &QAction::triggered, this, showWork);
    connect(&m_workspace, &Workspace::pageRequested, this, showWork);
    connect(&m_workspace, &Workspace::runChanged, this, showWork);
    connect(&m_workspace.project(), &Project::opened, this, showWork);
}

void MainWindow::showView(View view)
{
    m_views->setCurrentIndex(view);
    if (!m_views->currentWidget()->isAncestorOf(focusWidget()))
        m_views->currentWidget()->setFocus();
    updateTitle();
}

void MainWindow::showWatchWindow()
{
    if (!m_watch) {
        m_watch = new WatchWindow(m_workspace, m_settings, this);
        auto *workLayout = static_cast<QBoxLayout *>(m_views->widget(WorkingView)->layout());
        workLayout->insertWidget(1, m_watch->mendBar());
    }
    bringToFront(*m_watch);
}

void MainWindow::updateTitle()
{
    const Project &project = m_workspace.project();
    const QString name = qt(project.scenario().id).replace("[*]", "[*][*]");
    setWindowTitle(m_views->currentIndex() == StartView ? "Kernel Workbench[*]"
                                                        : name + "[*] — Kernel Workbench");
    setWindowModified(project.hasUnsavedWork());
}

bool MainWindow::mayWrite(const std::filesystem::path &file, bool asScenario)
{
    return m_workspace.attempt([&] { m_workspace.checkOutput(file, asScenario); }, "Not saved: ");
}

void MainWindow::dragEnterEvent(QDragEnterEvent *event)
{
    if (event->mimeData()->urls().value(0).isLocalFile())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent *event)
{
    event->acceptProposedAction();
    QStringList files;
    for (const QUrl &url : event->mimeData()->urls())
        files << url.toLocalFile();
    m_workspace.openAndTry(files);
}

void MainWindow::closeEvent(QCloseEvent *event)
{
    if (m_watch && m_watch->isWatching()) {
        event->ignore();
        return m_watch->confirmEnd([this] { close(); });
    }
    if (!m_mayClose && m_workspace.project().hasUnsavedWork()) {
        event->ignore();
        m_files->confirmUnsavedWork([this] {
            m_mayClose = true;
            close();
        });
        return;
    }
    if (m_watch)
        m_watch->close();
    m_workspace.stop();
    saveLayout(*this, m_settings);
    saveSetup(m_workspace, m_settings);
    m_settings.setValue("layout/showsOptions", (*m_actions)["options"]->isChecked());
    m_settings.setValue("layout/showsWork", m_views->currentIndex() == WorkingView);
    QMainWindow::closeEvent(event);
}

} // namespace kwb
