#include "gui/window/MainWindow.h"

#include "control/scenario/SettingParsers.h"
#include "gui/accuracy/AccuracyPage.h"
#include "gui/buffers/BuffersPage.h"
#include "gui/findings/FindingsList.h"
#include "gui/history/HistoryPage.h"
#include "gui/project/ArgumentsPage.h"
#include "gui/project/SourcePage.h"
#include "gui/results/ResultsPage.h"
#include "gui/setup/MachinesMenu.h"
#include "gui/setup/SetupPanel.h"
#include "gui/shrink/ShrinkDialog.h"
#include "gui/watch/WatchWindow.h"
#include "gui/window/FileActions.h"
#include "gui/window/ManualWindow.h"
#include "gui/window/NoticeBar.h"
#include "gui/window/ProgressBars.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QActionGroup>
#include <QApplication>
#include <QCloseEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>

namespace kwb {
namespace {

constexpr const char *firstExample = "trial-division/original";

constexpr std::array pageNames = {"Results", "Source",   "Arguments",
                                  "Buffers", "Accuracy", "History"};

} // namespace

MainWindow::MainWindow(Workspace &workspace, QSettings &settings)
    : m_workspace(workspace), m_settings(settings), m_notice(new NoticeBar),
      m_files(new FileActions(this, workspace, settings)), m_pages(new QTabWidget),
      m_source(new SourcePage(workspace.project())), m_accuracy(new AccuracyPage(workspace))
{
    connect(&workspace, &Workspace::notice, m_notice, &NoticeBar::post);
    auto *machines = new MachinesMenu(workspace.machineList(), settings, this);
    auto *setup = new QScrollArea;
    setup->setWidget(new SetupPanel(workspace, machines->addMachineAction()));
    setup->setWidgetResizable(true);
    setup->setFrameShape(QFrame::NoFrame);
    setup->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setup->setMinimumWidth(240);
    setup->setFocusPolicy(Qt::NoFocus);

    auto *right = new QWidget;
    auto *layout = new QVBoxLayout(right);
    layout->setContentsMargins(0, 4, 4, 0);
    layout->addWidget(m_notice);
    layout->addWidget(m_pages, 1);

    auto *splitter = new QSplitter;
    splitter->setObjectName("setupAndPages");
    splitter->addWidget(setup);
    splitter->addWidget(right);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({300, 980});
    setCentralWidget(splitter);
    statusBar()->addWidget(new ProgressBars(workspace), 1);
    makeActions();
    menuBar()->insertMenu(menuBar()->actions().at(2), machines);
    makePages();
    setAcceptDrops(true);
    workspace.setReplaceConfirmation(
        [this](const std::function<void()> &action) { m_files->confirmUnsavedWork(action); });

    connect(&workspace, &Workspace::setupChanged, this, &MainWindow::updateActions);
    connect(&workspace, &Workspace::selectionChanged, this, &MainWindow::updateActions);
    connect(&workspace, &Workspace::runChanged, m_notice, &QWidget::hide);
    connect(&workspace.project(), &Project::opened, m_notice, &QWidget::hide);
    connect(&workspace, &Workspace::inventoryChanged, this, [this] {
        if (m_workspace.inventory() && m_workspace.devices().empty() &&
            !m_workspace.awaitedMachine())
            m_notice->post(Severity::Error, qt(m_workspace.whyNotRunnable()));
    });
    connect(&workspace, &Workspace::studyWithoutRunFinished, this, &MainWindow::updateActions);
    connect(m_pages, &QTabWidget::currentChanged, this, &MainWindow::updateActions);
    QApplication::instance()->installEventFilter(this);
    restoreSettings();
}

bool MainWindow::mayWrite(const std::filesystem::path &file, bool asScenario)
{
    return m_workspace.attempt([&] { m_workspace.checkOutput(file, asScenario); }, "Not saved: ");
}

/// Gives the menus' Ctrl shortcuts priority over text fields and the editor, which have their own
/// meanings for some of those keys. The fields do not get such a key even while its menu action is
/// disabled.
bool MainWindow::eventFilter(QObject *watched, QEvent *event)
{
    if ((event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress) ||
        !watched->isWidgetType())
        return false;
    const auto *owner = qobject_cast<QMainWindow *>(static_cast<QWidget *>(watched)->window());
    const auto *press = static_cast<QKeyEvent *>(event);
    if (!owner || !press->modifiers().testFlag(Qt::ControlModifier))
        return false;
    const QKeySequence key(
        QKeyCombination(press->modifiers() & ~Qt::KeypadModifier, Qt::Key(press->key())));
    for (const QAction *menu : owner->menuBar()->actions()) {
        for (const QAction *action : menu->menu()->actions()) {
            if (action->shortcuts().contains(key)) {
                event->ignore();
                return true;
            }
        }
    }
    return false;
}

bool MainWindow::showsAccuracy() const
{
    return m_pages->currentWidget() == m_accuracy;
}

void MainWindow::makeActions()
{
    const auto add = [this](QMenu *menu, const char *name, const QString &text,
                            const QKeySequence &key, auto slot) {
        QAction *action = menu->addAction(text, key, this, slot);
        action->setObjectName(name);
        return action;
    };
    QMenu *file = menuBar()->addMenu("&File");
    QAction *create =
        add(file, "new", "&New Kernel", QKeySequence("Ctrl+N"), [this] { m_workspace.create(); });
    QAction *open = add(file, "open", "&Open…", QKeySequence("Ctrl+O"),
                        [this] { m_files->chooseFileToOpen(); });
    QMenu *recent = file->addMenu("Open &Recent");
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { m_files->listRecent(recent); });
    QAction *watch = add(file, "watch", "&Watch a Program…", QKeySequence("Ctrl+Shift+W"),
                         &MainWindow::showWatchWindow);
    watch->setIconText("Watch a Program");
    enable(watch, "");
    file->addSeparator();
    m_save = add(file, "save", "&Save", QKeySequence("Ctrl+S"), [this] { m_files->save(); });
    m_saveAs = add(file, "saveAs", "Save &as Scenario…", QKeySequence("Ctrl+Shift+S"),
                   [this] { m_files->saveAs(); });
    m_export = add(file, "exportCsv", "&Export CSV…", QKeySequence("Ctrl+E"), [this] {
        showsAccuracy() ? m_accuracy->exportCsv() : m_files->exportRun(Export::Csv);
    });
    makeExportMenu(file);
    add(file, "copyCommand", "&Copy kwb Command", QKeySequence("Ctrl+Shift+C"),
        [this] { m_files->copyCommand(); });
    m_reproduce = add(file, "reproduce", "Write Re&producer…", QKeySequence("Ctrl+R"),
                      [this] { m_files->writeReproducer(); });
    m_reproduce->setIconText("Reproducer");
    file->addSeparator();
    add(file, "quit", "&Quit", QKeySequence("Ctrl+Q"), &QWidget::close);

    QMenu *run = menuBar()->addMenu("&Run");
    m_run = add(run, "run", "&Run", {}, [this] { m_workspace.start(); });
    m_run->setShortcuts({QKeySequence("Ctrl+Return"), QKeySequence("Ctrl+Enter")});
    m_run->setIcon(runIcon());
    m_stop = add(run, "stop", "&Stop", QKeySequence("Esc"), [this] { m_workspace.stop(); });
    m_stop->setIcon(stopIcon());
    run->addSeparator();
    m_diagnose = add(run, "diagnose", "&Diagnose", QKeySequence("Ctrl+D"),
                     [this] { m_workspace.examine(StudyKind::Diagnose); });
    m_profile = add(run, "profile", "&Profile", QKeySequence("Ctrl+P"),
                    [this] { m_workspace.examine(StudyKind::Profile); });
    m_limit =
        add(run, "limit", "Find &Limit", QKeySequence("Ctrl+L"), [this] { findLimit("any"); });
    m_limitMenu = run->addMenu("Find Limit &Of");
    for (const std::string &name : failureNames())
        add(m_limitMenu, name.c_str(), qt(name), {}, [this, name] { findLimit(name); });

    QMenu *view = menuBar()->addMenu("&View");
    for (int page = 0; page < std::ssize(pageNames); ++page) {
        add(view, pageNames[page], pageNames[page], QKeySequence(QString("Ctrl+%1").arg(page + 1)),
            [this, page] {
                m_pages->setCurrentIndex(page);
                m_pages->currentWidget()->setFocus();
            });
    }
    add(view, "find", "&Find in Source", QKeySequence("Ctrl+F"), [this] {
        m_pages->setCurrentWidget(m_source);
        m_source->showFind();
    });
    view->addSeparator();
    makeThemeMenu(view);
    QMenu *help = menuBar()->addMenu("&Help");
    add(help, "showManual", "&Manual", QKeySequence("F1"),
        [this] { (new ManualWindow(m_workspace.engineConfig().workerFolder, this))->show(); });
    add(help, "about", "&About", {}, [this] {
        QMessageBox::about(this, "About Kernel Workbench",
                           "<h3>Kernel Workbench " KWB_VERSION
                           "</h3>Finds out where an OpenCL or CUDA kernel "
                           "stops working, and why. " KWB_CUDA_NOTE
                           "<p>The source is under the MIT licence. This program uses QCustomPlot "
                           "and QScintilla, and so is under the GNU GPL, version 3.");
    });
    for (QMenu *menu : {file, run})
        menu->setToolTipsVisible(true);

    QToolBar *toolBar = addFixedToolBar(*this);
    toolBar->addActions({m_run, m_stop});
    toolBar->addSeparator();
    toolBar->addActions({m_diagnose, m_profile, m_limit, m_reproduce});
    auto *limitButton = static_cast<QToolButton *>(toolBar->widgetForAction(m_limit));
    limitButton->setMenu(m_limitMenu);
    limitButton->setPopupMode(QToolButton::MenuButtonPopup);
    toolBar->addSeparator();
    toolBar->addActions({create, open, m_save, m_export});
    toolBar->addSeparator();
    toolBar->addAction(watch);
    updateActions();
}

void MainWindow::makeExportMenu(QMenu *file)
{
    m_exportMenu = file->addMenu("E&xport");
    m_exportMenu
        ->addAction(
            "&Chart as PNG or PDF…", this,
            [this] {
                findChild<QStackedWidget *>("charts")->currentWidget()->actions().at(0)->trigger();
            })
        ->setObjectName("exportChart");
    for (const auto &[format, text] : {std::pair(Export::SamplesCsv, "&Samples as CSV…"),
                                       std::pair(Export::ChunksCsv, "C&hunks as CSV…"),
                                       std::pair(Export::LinesCsv, "Profile's &Lines as CSV…"),
                                       std::pair(Export::Json, "Whole &Run as JSON…"),
                                       std::pair(Export::T4, "&Tuning Results as T4…")})
        m_exportMenu->addAction(text, this, [this, chosen = format] { m_files->exportRun(chosen); })
            ->setObjectName("export-" + qt(nameOf(format)));
}

void MainWindow::showWatchWindow()
{
    if (!m_watch)
        m_watch = new WatchWindow(m_workspace, m_settings, this);
    bringToFront(*m_watch);
}

void MainWindow::findLimit(const std::string &status)
{
    m_workspace.setOption("status", status);
    m_workspace.start(StudyKind::Limit);
}

void MainWindow::makePages()
{
    Project &project = m_workspace.project();
    const std::array<QWidget *, pageNames.size()> pages = {
        new ResultsPage(m_workspace), m_source,   new ArgumentsPage(project, m_saveAs),
        new BuffersPage(m_workspace), m_accuracy, new HistoryPage(m_workspace)};
    m_pages->setObjectName("pages");
    m_pages->setDocumentMode(true);
    for (std::size_t page = 0; page < pages.size(); ++page)
        m_pages->setTabToolTip(m_pages->addTab(pages[page], pageNames[page]),
                               QString("Ctrl+%1").arg(page + 1));

    const auto showSource = [this](const std::string &file, int line) {
        m_pages->setCurrentWidget(m_source);
        m_source->goTo(file, line);
    };
    QWidgetList views =
        findChild<QWidget *>("charts")->findChildren<QWidget *>(Qt::FindDirectChildrenOnly);
    views << findChild<QWidget *>("results");
    for (QWidget *view : views) {
        view->setContextMenuPolicy(Qt::ActionsContextMenu);
        view->addActions({m_diagnose, m_profile, m_reproduce});
    }
    QAction *shrink = ShrinkDialog::makeAction(
        m_workspace, *static_cast<FindingsList *>(findChild<QWidget *>("findings")), this);
    static_cast<QMenu *>(m_diagnose->parent())->insertAction(m_limit, shrink);
    findChild<QToolBar *>()->insertAction(m_reproduce, shrink);
    connect(&m_workspace, &Workspace::sourceRequested, this, showSource);
    connect(&m_workspace, &Workspace::runChanged, this, [this] { m_pages->setCurrentIndex(0); });
    connect(&project, &Project::opened, this, [&project, showSource] {
        if (project.origin() == Project::Origin::Unsaved)
            showSource(project.source().file.text, 1);
    });
}

void MainWindow::makeThemeMenu(QMenu *menu)
{
    auto *group = new QActionGroup(menu);
    const QString chosen = m_settings.value("theme", "System").toString();
    for (const auto &[name, colors] :
         {std::pair("System", QApplication::palette()), std::pair("Light", lightPalette()),
          std::pair("Dark", darkPalette())}) {
        QAction *action = menu->addAction(QString("&%1 Colours").arg(name), this,
                                          [this, key = name, look = colors] {
                                              QApplication::setPalette(look);
                                              m_settings.setValue("theme", key);
                                          });
        action->setObjectName(name);
        action->setCheckable(true);
        action->setChecked(chosen == name);
        group->addAction(action);
    }
    if (group->checkedAction() && chosen != "System")
        group->checkedAction()->trigger();
}

void MainWindow::updateActions()
{
    const std::string whyNotRunnable = m_workspace.whyNotRunnable();
    enable(m_run, whyNotRunnable);
    enable(m_diagnose, whyNotRunnable);
    enable(m_profile, whyNotRunnable);
    m_source->setResults(m_workspace.findingsInSource(), m_workspace.heatInSource());
    enable(m_limit, whyNotRunnable);
    m_limitMenu->setEnabled(whyNotRunnable.empty());
    enable(m_reproduce, m_workspace.selection() ? "" : "Run first, and select a point");
    const Project &project = m_workspace.project();
    setWindowTitle(qt(project.scenario().id).replace("[*]", "[*][*]") + "[*] — Kernel Workbench");
    setWindowModified(project.hasUnsavedWork());
    enable(m_save,
           project.hasUnsavedWork() || project.hasUnsavedScenario() ? "" : "Nothing has changed");
    enable(m_stop, m_workspace.isBusy() ? "" : "Nothing is running");
    const bool hasResults =
        showsAccuracy() ? m_accuracy->hasResults() : m_workspace.shownRun() != nullptr;
    enable(m_export, hasResults ? "" : "There are no results yet");
    // The other exports are about a run, and the Accuracy page shows no run.
    m_exportMenu->setEnabled(hasResults && !showsAccuracy());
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

void MainWindow::restoreSettings()
{
    constexpr int titleBarHeight = 30;
    resize(QSize(1400, 860).boundedTo(screen()->availableSize() - QSize(0, titleBarHeight)));
    restoreGeometry(m_settings.value("layout/geometry").toByteArray());
    for (QSplitter *splitter : findChildren<QSplitter *>())
        splitter->restoreState(m_settings.value("layout/" + splitter->objectName()).toByteArray());

    if (const QString last = m_settings.value("setup/target").toString(); !last.isEmpty())
        m_workspace.open(last.toStdString());
    const bool resumed = !m_workspace.scenario().sources.empty();
    if (!resumed)
        m_workspace.open(firstExample);
    for (const Option &option : optionTable()) {
        const QString key = "setup/" + qt(option.field.settingsKey);
        // The saved range is restored only if the scenario that it was saved with has reopened.
        if (!option.field.settingsKey.empty() && m_settings.contains(key) &&
            (resumed || option.name != "range"))
            m_workspace.setOption(option.name, m_settings.value(key).toString().toStdString());
    }
    std::vector<std::string> ids = m_workspace.tickedIds();
    for (const QString &id : m_settings.value("setup/devices").toStringList())
        ids.push_back(id.toStdString());
    m_workspace.setTickedIds(std::move(ids));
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
    saveSettings();
    QMainWindow::closeEvent(event);
}

void MainWindow::saveSettings()
{
    m_settings.setValue("layout/geometry", saveGeometry());
    for (const QSplitter *splitter : findChildren<QSplitter *>()) {
        if (!splitter->property(ResultsPage::transientLayoutProperty).toBool())
            m_settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
    }

    m_settings.setValue("setup/target", qt(m_workspace.project().target()));
    for (const Option &option : optionTable()) {
        if (!option.field.settingsKey.empty())
            m_settings.setValue("setup/" + qt(option.field.settingsKey),
                                qt(m_workspace.option(option.name)));
    }
    QStringList ids;
    for (const std::string &id : m_workspace.tickedIds())
        ids << qt(id);
    m_settings.setValue("setup/devices", ids);
}

} // namespace kwb
