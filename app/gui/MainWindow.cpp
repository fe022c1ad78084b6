#include "gui/MainWindow.h"

#include "gui/NoticeBar.h"
#include "gui/ProgressBars.h"
#include "gui/Theme.h"
#include "gui/Workspace.h"
#include "gui/results/ResultsPage.h"
#include "gui/setup/SetupPanel.h"

#include <QActionGroup>
#include <QApplication>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QScreen>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStatusBar>
#include <QToolBar>
#include <QVBoxLayout>

namespace kwb {
namespace {

constexpr const char *firstExample = "trial-division/original";

/// The texts of a draft, by their keys in the settings.
auto textsOf(Draft &draft)
{
    return std::array{std::pair("range", &draft.range), std::pair("chunk", &draft.settings.chunk),
                      std::pair("watchdog", &draft.settings.watchdog),
                      std::pair("samples", &draft.settings.samples),
                      std::pair("seed", &draft.settings.seed)};
}

void enable(QAction *action, const std::string &whyNot)
{
    action->setEnabled(whyNot.empty());
    action->setToolTip(whyNot.empty() ? QString("%1 (%2)").arg(
                                            action->iconText(),
                                            action->shortcut().toString(QKeySequence::NativeText))
                                      : "<p>" + html(whyNot));
}

} // namespace

MainWindow::MainWindow(Workspace &workspace, QSettings &settings)
    : m_workspace(workspace), m_settings(settings), m_notice(new NoticeBar)
{
    auto *setup = new QScrollArea;
    setup->setWidget(new SetupPanel(workspace));
    setup->setWidgetResizable(true);
    setup->setFrameShape(QFrame::NoFrame);
    setup->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setup->setMinimumWidth(240);
    setup->setFocusPolicy(Qt::NoFocus);

    auto *right = new QWidget;
    auto *layout = new QVBoxLayout(right);
    layout->setContentsMargins(0, 4, 4, 0);
    layout->addWidget(m_notice);
    layout->addWidget(new ResultsPage(workspace), 1);

    auto *splitter = new QSplitter;
    splitter->setObjectName("setupAndPages");
    splitter->addWidget(setup);
    splitter->addWidget(right);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({300, 980});
    setCentralWidget(splitter);
    statusBar()->addWidget(new ProgressBars(workspace), 1);
    makeActions();

    connect(&workspace, &Workspace::notice, m_notice, &NoticeBar::post);
    connect(&workspace, &Workspace::draftChanged, this, &MainWindow::updateActions);
    connect(&workspace, &Workspace::runChanged, m_notice, &QWidget::hide);
    connect(&workspace, &Workspace::scenarioChanged, this, [this] {
        m_notice->hide();
        setWindowTitle(qt(m_workspace.scenario().id) + " — Kernel Workbench");
    });
    connect(&workspace, &Workspace::inventoryChanged, this, [this] {
        if (m_workspace.devices().empty())
            m_notice->post(Severity::Error, qt(m_workspace.whyNotRunnable()));
    });
    restore();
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
    QAction *open =
        add(file, "open", "&Open…", QKeySequence("Ctrl+O"), &MainWindow::chooseFileToOpen);
    m_export =
        add(file, "exportCsv", "&Export CSV…", QKeySequence("Ctrl+E"), &MainWindow::chooseCsvFile);
    file->addSeparator();
    add(file, "quit", "&Quit", QKeySequence("Ctrl+Q"), &QWidget::close);

    QMenu *run = menuBar()->addMenu("&Run");
    m_run = add(run, "run", "&Run", {}, [this] { m_workspace.start(); });
    m_run->setShortcuts({QKeySequence("Ctrl+Return"), QKeySequence("Ctrl+Enter")});
    m_run->setIcon(runIcon());
    m_stop = add(run, "stop", "&Stop", QKeySequence("Esc"), [this] { m_workspace.stop(); });
    m_stop->setIcon(stopIcon());

    makeThemeMenu(menuBar()->addMenu("&View"));
    add(menuBar()->addMenu("&Help"), "about", "&About", {}, [this] {
        QMessageBox::about(
            this, "About Kernel Workbench",
            "<h3>Kernel Workbench " KWB_VERSION "</h3>Finds out where an OpenCL or CUDA kernel "
            "stops working, and why.<p>The source is under the MIT licence. This program "
            "uses QCustomPlot, and so is under the GNU GPL, version 3.");
    });
    for (QMenu *menu : {file, run})
        menu->setToolTipsVisible(true);

    QToolBar *toolBar = addToolBar("Main");
    toolBar->setMovable(false);
    toolBar->toggleViewAction()->setVisible(false);
    toolBar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toolBar->setIconSize({18, 18});
    toolBar->addActions({m_run, m_stop});
    toolBar->addSeparator();
    toolBar->addActions({open, m_export});
    updateActions();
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
    enable(m_run, m_workspace.whyNotRunnable());
    enable(m_stop, m_workspace.isRunning() ? "" : "Nothing is running");
    enable(m_export, m_workspace.shownRun() ? "" : "There are no results yet");
}

void MainWindow::chooseFileToOpen()
{
    auto *dialog = new QFileDialog(this, "Open", {}, "Scenarios (*.toml)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    connect(dialog, &QFileDialog::fileSelected, this,
            [this](const QString &path) { m_workspace.open(path.toStdString()); });
    dialog->open();
}

void MainWindow::chooseCsvFile()
{
    auto *dialog = new QFileDialog(this, "Export CSV", {}, "CSV (*.csv)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("csv");
    const std::filesystem::path id = m_workspace.shownRun()->setup.scenario.id;
    dialog->selectFile(qt((id.has_extension() ? id.stem() : id).string()).replace('/', '-') +
                       ".csv");
    connect(dialog, &QFileDialog::fileSelected, this,
            [this](const QString &path) { m_workspace.exportCsv(path.toStdString()); });
    dialog->open();
}

void MainWindow::restore()
{
    constexpr int titleBarHeight = 30;
    resize(QSize(1400, 860).boundedTo(screen()->availableSize() - QSize(0, titleBarHeight)));
    restoreGeometry(m_settings.value("layout/geometry").toByteArray());
    for (QSplitter *splitter : findChildren<QSplitter *>())
        splitter->restoreState(m_settings.value("layout/" + splitter->objectName()).toByteArray());

    const bool resumed =
        m_settings.contains("setup/target") &&
        m_workspace.open(m_settings.value("setup/target").toString().toStdString());
    if (!resumed)
        m_workspace.open(firstExample);
    Draft draft = m_workspace.draft();
    for (const auto &[key, text] : textsOf(draft)) {
        if (resumed || text != &draft.range)
            *text = m_settings.value(QString("setup/") + key, qt(*text)).toString().toStdString();
    }
    for (const QString &id : m_settings.value("setup/devices").toStringList())
        draft.deviceIds.push_back(id.toStdString());
    m_workspace.setDraft(std::move(draft));
}

void MainWindow::closeEvent(QCloseEvent *event)
{
    m_workspace.stop();
    m_settings.setValue("layout/geometry", saveGeometry());
    for (const QSplitter *splitter : findChildren<QSplitter *>())
        m_settings.setValue("layout/" + splitter->objectName(), splitter->saveState());

    Draft draft = m_workspace.draft();
    m_settings.setValue("setup/target", qt(m_workspace.scenario().id));
    for (const auto &[key, text] : textsOf(draft))
        m_settings.setValue(QString("setup/") + key, qt(*text));
    QStringList ids;
    for (const std::string &id : draft.deviceIds)
        ids << qt(id);
    m_settings.setValue("setup/devices", ids);
    QMainWindow::closeEvent(event);
}

} // namespace kwb
