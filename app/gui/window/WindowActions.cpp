#include "gui/window/WindowActions.h"

#include "control/scenario/SettingParsers.h"
#include "gui/setup/MachinesMenu.h"
#include "gui/window/FileActions.h"
#include "gui/window/ManualWindow.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QActionGroup>
#include <QApplication>
#include <QKeyEvent>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>

namespace kwb {

WindowActions::WindowActions(QMainWindow &window, Workspace &workspace, QSettings &settings,
                             FileActions &files)
    : QObject(&window), m_window(window), m_workspace(workspace)
{
    makeFileMenu(files);
    makeRunMenu();
    window.menuBar()->addMenu(new MachinesMenu(workspace.machineList(), settings, &window));
    makeViewMenu(settings);
    makeHelpMenu();

    connect(&workspace, &Workspace::setupChanged, this, &WindowActions::updateActions);
    connect(&workspace, &Workspace::selectionChanged, this, &WindowActions::updateActions);
    connect(&workspace, &Workspace::actionRequested, this, [this](const QString &name) {
        if (QAction *action = (*this)[name]; action->isEnabled())
            action->trigger();
    });
    QApplication::instance()->installEventFilter(this);
    updateActions();
}

QAction *WindowActions::operator[](const QString &name) const
{
    auto *action = m_window.findChild<QAction *>(name);
    if (!action)
        qFatal("the window has no action %s", qPrintable(name));
    return action;
}

QAction *WindowActions::add(QMenu *menu, const QString &name, const QString &text,
                            const QKeySequence &key, const std::function<void()> &slot)
{
    QAction *action = menu->addAction(text, key);
    action->setObjectName(name);
    enable(action, "");
    if (slot)
        connect(action, &QAction::triggered, &m_window, slot);
    return action;
}

void WindowActions::makeFileMenu(FileActions &files)
{
    QMenu *menu = m_window.menuBar()->addMenu("&File");
    add(menu, "new", "&New Kernel", {"Ctrl+N"}, [this] { m_workspace.create(); });
    add(menu, "open", "&Open…", {"Ctrl+O"}, [&files] { files.chooseFileToOpen(); });
    QMenu *recent = menu->addMenu("Open &Recent");
    connect(recent, &QMenu::aboutToShow, this, [&files, recent] { files.listRecent(recent); });
    add(menu, "watch", "&Watch a Program…", {"Ctrl+Shift+W"});
    menu->addSeparator();
    add(menu, "save", "&Save", {"Ctrl+S"}, [&files] { files.save(); });
    add(menu, "saveAs", "Save &as Scenario…", {"Ctrl+Shift+S"}, [&files] { files.saveAs(); });
    add(menu, "exportCsv", "&Export CSV…", {"Ctrl+E"});

    QMenu *exports = menu->addMenu("E&xport");
    exports->menuAction()->setObjectName("exportMenu");
    add(exports, "exportChart", "&Chart as PNG or PDF…", {});
    for (const auto &[format, text] : {std::pair(Export::SamplesCsv, "&Samples as CSV…"),
                                       std::pair(Export::ChunksCsv, "C&hunks as CSV…"),
                                       std::pair(Export::LinesCsv, "Profile's &Lines as CSV…"),
                                       std::pair(Export::Json, "Whole &Run as JSON…"),
                                       std::pair(Export::T4, "&Tuning Results as T4…")})
        add(exports, "export-" + qt(nameOf(format)), text, {},
            [&files, chosen = format] { files.exportRun(chosen); });

    add(menu, "copyCommand", "&Copy kwb Command", {"Ctrl+Shift+C"},
        [&files] { files.copyCommand(); });
    add(menu, "reproduce", "Write Re&producer…", {"Ctrl+R"}, [&files] { files.writeReproducer(); });
    menu->addSeparator();
    add(menu, "quit", "&Quit", {"Ctrl+Q"}, [this] { m_window.close(); });
    menu->setToolTipsVisible(true);
}

void WindowActions::makeRunMenu()
{
    QMenu *menu = m_window.menuBar()->addMenu("&Run");
    QAction *run = add(menu, "run", "&Run", {}, [this] { m_workspace.start(); });
    run->setShortcuts({QKeySequence("Ctrl+Return"), QKeySequence("Ctrl+Enter")});
    run->setIcon(runIcon());
    add(menu, "runAgain", "Save and Run &Again", {"F5"}, [this] { m_workspace.runAgain(); });
    add(menu, "stop", "&Stop", {"Esc"}, [this] { m_workspace.stop(); })->setIcon(stopIcon());
    menu->addSeparator();
    add(menu, "diagnose", "&Diagnose", {"Ctrl+D"},
        [this] { m_workspace.examine(StudyKind::Diagnose); });
    add(menu, "profile", "&Profile", {"Ctrl+P"},
        [this] { m_workspace.examine(StudyKind::Profile); });

    const auto findLimit = [this](const std::string &status) {
        m_workspace.setOption("status", status);
        m_workspace.start(StudyKind::Limit);
    };
    add(menu, "limit", "Find &Limit", {"Ctrl+L"}, [findLimit] { findLimit("any"); });
    m_limitMenu = menu->addMenu("Find Limit O&f");
    m_limitMenu->menuAction()->setObjectName("limitMenu");
    for (const std::string &name : failureNames())
        add(m_limitMenu, qt(name), qt(name), {}, [findLimit, name] { findLimit(name); });
    menu->addSeparator();
    add(menu, "options", "&Options", {"Ctrl+,"})->setCheckable(true);
    add(menu, "resetOptions", "R&eset Options", {}, [this] { m_workspace.resetOptions(); });
    menu->setToolTipsVisible(true);
}

void WindowActions::makeViewMenu(QSettings &settings)
{
    QMenu *menu = m_window.menuBar()->addMenu("&View");
    add(menu, "startPage", "S&tart Page", {"Ctrl+0"});
    for (std::size_t page = 0; page < pageTitles.size(); ++page)
        add(menu, pageTitles[page], pageTitles[page], QString("Ctrl+%1").arg(page + 1),
            [this, page] { emit m_workspace.pageRequested(static_cast<Page>(page)); });
    add(menu, "showFindings", "Findings &Pane", {"Ctrl+7"})->setCheckable(true);
    add(menu, "nextFinding", "&Next Finding", {"F8"});
    add(menu, "previousFinding", "Pre&vious Finding", {"Shift+F8"});
    add(menu, "find", "&Find in Source", {"Ctrl+F"});
    menu->addSeparator();

    auto *themes = new QActionGroup(menu);
    const QString chosen = settings.value("theme", "System").toString();
    for (const auto &[name, colors] :
         {std::pair("System", QApplication::palette()), std::pair("Light", lightPalette()),
          std::pair("Dark", darkPalette())}) {
        QAction *action = add(menu, name, QString("&%1 Colours").arg(name), {},
                              [&settings, key = name, look = colors] {
                                  QApplication::setPalette(look);
                                  settings.setValue("theme", key);
                              });
        action->setCheckable(true);
        action->setChecked(chosen == name);
        themes->addAction(action);
    }
    if (themes->checkedAction() && chosen != "System")
        themes->checkedAction()->trigger();
}

void WindowActions::makeHelpMenu()
{
    QMenu *menu = m_window.menuBar()->addMenu("&Help");
    add(menu, "showManual", "&Manual", {"F1"},
        [this] { (new ManualWindow(m_workspace.engineConfig().workerFolder, &m_window))->show(); });
    add(menu, "about", "&About", {}, [this] {
        QMessageBox::about(&m_window, "About Kernel Workbench",
                           "<h3>Kernel Workbench " KWB_VERSION
                           "</h3>Finds out where an OpenCL or CUDA kernel "
                           "stops working, and why. " KWB_CUDA_NOTE
                           "<p>The source is under the MIT licence. This program uses QCustomPlot "
                           "and QScintilla, and so is under the GNU GPL, version 3.");
    });
}

void WindowActions::updateActions()
{
    const WindowActions &actions = *this;
    const std::string whyNotRunnable = m_workspace.whyNotRunnable();
    for (const char *name : {"run", "diagnose", "profile", "limit"})
        enable(actions[name], whyNotRunnable);
    enable(actions["runAgain"], m_workspace.isBusy() ? whyNotRunnable : "");
    m_limitMenu->setEnabled(whyNotRunnable.empty());
    enable(actions["stop"],
           m_workspace.isBusy() || m_workspace.isStarting() ? "" : "Nothing is running");
    enable(actions["reproduce"], m_workspace.selection() ? "" : "Run first, and select a point");
    const Project &project = m_workspace.project();
    enable(actions["save"],
           project.hasUnsavedWork() || project.hasUnsavedScenario() ? "" : "Nothing has changed");
}

/// Gives the menus' Ctrl shortcuts priority over text fields and the editor, which have their own
/// meanings for some of those keys. The fields do not get such a key even while its menu action is
/// disabled.
bool WindowActions::eventFilter(QObject *watched, QEvent *event)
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

} // namespace kwb
