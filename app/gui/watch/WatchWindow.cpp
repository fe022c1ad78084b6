#include "gui/watch/WatchWindow.h"

#include "common/model/Text.h"
#include "control/results/OutputFile.h"
#include "control/watch/WatchExports.h"
#include "control/watch/Watcher.h"
#include "gui/advice/RemedyWords.h"
#include "gui/watch/KernelTable.h"
#include "gui/watch/LaunchTimeline.h"
#include "gui/watch/MendBar.h"
#include "gui/watch/ProgramOutput.h"
#include "gui/watch/WatchFindings.h"
#include "gui/watch/WatchForm.h"
#include "gui/watch/WatchVerdict.h"
#include "gui/window/NoticeBar.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QClipboard>
#include <QCloseEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QSplitter>
#include <QVBoxLayout>

namespace kwb {
namespace {

struct WatchExport {
    const char *text;
    const char *key;
    const char *fileName;
    const char *filter;
    void (*write)(const std::filesystem::path &, Watcher &);
};

constexpr std::array<WatchExport, 4> watchExports = {{
    {"Export &Report…", "", "report.json", "JSON (*.json)",
     [](const std::filesystem::path &file, Watcher &watcher) {
         OutputFile::save(file, toJson(watcher.report()));
     }},
    {"&Export CSV…", "Ctrl+E", "launches.csv", "CSV (*.csv)",
     [](const std::filesystem::path &file, Watcher &watcher) {
         saveLaunchesCsv(file, watcher.report(), watcher.log());
     }},
    {"Export &Trace…", "", "trace.json", "Traces for Perfetto (*.json)",
     [](const std::filesystem::path &file, Watcher &watcher) {
         saveLaunchTrace(file, watcher.report(), watcher.log());
     }},
    {"Export &Output…", "", "output.txt", "Text (*.txt)",
     [](const std::filesystem::path &file, Watcher &watcher) {
         QFile printed(watcher.outputFile());
         if (!printed.open(QIODevice::ReadOnly))
             throw InputError("cannot read the output: {}", printed.errorString().toStdString());
         OutputFile copy(file);
         for (QByteArray part; !(part = printed.read(1 << 20)).isEmpty();)
             copy.write(part.toStdString());
         copy.commit();
     }},
}};

QSplitter *makeWatchSplitter(const QString &name, Qt::Orientation orientation,
                             const QWidgetList &widgets, const QList<int> &sizes)
{
    auto *splitter = withNames(new QSplitter(orientation), name);
    for (QWidget *widget : widgets)
        splitter->addWidget(widget);
    splitter->setHandleWidth(6);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes(sizes);
    return splitter;
}

} // namespace

WatchWindow::WatchWindow(Workspace &workspace, QSettings &settings, QWidget *parent)
    : QMainWindow(parent), m_workspace(workspace), m_settings(settings), m_notice(new NoticeBar),
      m_verdict(new WatchVerdict), m_mendBar(new MendBar(workspace)),
      m_timeline(new LaunchTimeline), m_kernels(new KernelTable), m_findings(new WatchFindings),
      m_output(new ProgramOutput)
{
    setObjectName("watchWindow");
    setWindowTitle("Watch a Program — Kernel Workbench");
    makeActions();
    makeLayout();
    connectPanels();
    resize(parent->size());
    restoreGeometry(settings.value("layout/watchGeometry").toByteArray());
    m_refreshTimer.setInterval(std::chrono::milliseconds(250));
    m_refreshTimer.callOnTimeout(this, &WatchWindow::refresh);
    m_form->setFocus();
    updateActions();
}

WatchWindow::~WatchWindow() = default;

QWidget *WatchWindow::mendBar() const
{
    return m_mendBar;
}

void WatchWindow::makeActions()
{
    QMenu *file = menuBar()->addMenu("&File");
    for (const WatchExport &each : watchExports) {
        m_exports << file->addAction(each.text, QKeySequence(each.key), this, [this, &each] {
            chooseFileToWrite(
                this, "Export", each.filter, m_watched.folder / each.fileName,
                [this, &each](const std::filesystem::path &path) { exportTo(path, each.write); });
        });
        m_exports.last()->setObjectName(each.fileName);
    }
    QAction *copy =
        file->addAction("&Copy kwb Command", QKeySequence("Ctrl+Shift+C"), this, [this] {
            attempt("Not copied. ", [this] {
                const QString command = qt(m_form->commandLine());
                QGuiApplication::clipboard()->setText(command);
                m_notice->post(Severity::Note, "Copied: " + command);
            });
        });
    copy->setObjectName("copyWatchCommand");
    file->addSeparator();
    file->addAction("C&lose", QKeySequence("Ctrl+W"), this, &QWidget::close);

    QMenu *program = menuBar()->addMenu("&Program");
    m_start = program->addAction(runIcon(), "&Start", this, &WatchWindow::start);
    m_start->setShortcuts({QKeySequence("Ctrl+Return"), QKeySequence("Ctrl+Enter")});
    m_start->setObjectName("startProgram");
    m_stop = program->addAction(stopIcon(), "", QKeySequence("Esc"), this, &WatchWindow::stop);
    m_stop->setAutoRepeat(false); // A key that is held down must not kill the program.
    m_stop->setObjectName("stopProgram");
    m_open = program->addAction("", QKeySequence("Ctrl+D"), this,
                                [this] { openCapture(*firstCapture()); });
    m_options = program->addAction("&Options", QKeySequence("Ctrl+,"));
    m_options->setObjectName("watchOptions");
    m_options->setCheckable(true);
    m_options->setToolTip("What to catch, and what else to save");
    for (QMenu *menu : {file, program})
        menu->setToolTipsVisible(true);
}

void WatchWindow::makeLayout()
{
    QAction *csv = findChild<QAction *>("launches.csv");
    m_form = new WatchForm(m_settings, m_options, {m_start, m_stop, csv});
    m_verdict->setFirstStep(m_open);
    QSplitter *panels =
        makeWatchSplitter("watchedAndCaught", Qt::Horizontal,
                          {makeWatchSplitter("watchedPanels", Qt::Vertical,
                                             {m_timeline, m_kernels, m_output}, {400, 260, 340}),
                           m_findings},
                          {880, 380});
    panels->setStretchFactor(0, 1);
    m_findings->hide();
    setCentralWidget(new QWidget);
    auto *layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins(8, 4, 8, 6);
    layout->addWidget(m_notice);
    layout->addWidget(m_form);
    layout->addWidget(m_verdict);
    layout->addWidget(panels, 1);
    // The main window saves the state of these splitters together with that of its own.
    for (QSplitter *splitter : findChildren<QSplitter *>())
        splitter->restoreState(m_settings.value("layout/" + splitter->objectName()).toByteArray());
}

void WatchWindow::connectPanels()
{
    connect(m_form, &WatchForm::submitted, m_start, &QAction::trigger);
    connect(m_kernels->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this] { m_timeline->highlight(m_kernels->selectedKernel()); });
    connect(m_timeline, &QCustomPlot::mousePress, this, [this](const QMouseEvent *event) {
        m_kernels->selectKernel(m_timeline->kernelAt(event->position()));
    });
    connect(m_kernels, &QTableView::activated, this, [this] {
        if (const std::optional<int> kernel = m_kernels->selectedKernel())
            m_form->enter(
                {{"kernel", m_watcher->report().kernels[*kernel].name}, {"launch", {}, true}});
    });
    connect(m_findings, &WatchFindings::openRequested, this, &WatchWindow::openCapture);
    connect(m_verdict, &WatchVerdict::remedyChosen, this, [this](const Remedy &remedy) {
        m_form->enter(remedy.options);
        if (!needsUser(remedy))
            m_start->trigger();
    });
    connect(m_mendBar, &MendBar::watchRequested, this, [this] {
        bringToFront(*this);
        m_start->trigger();
    });
    connect(&m_workspace, &Workspace::setupChanged, this, &WatchWindow::updateActions);
}

bool WatchWindow::attempt(const QString &prefix, const std::function<void()> &action)
{
    try {
        action();
    } catch (const InputError &error) {
        m_notice->post(Severity::Error, prefix + m_form->inWordsOfFields(qt(error.message())));
        return false;
    }
    return true;
}

bool WatchWindow::isWatching() const
{
    return m_watcher && !m_watcher->isFinished();
}

void WatchWindow::start()
{
    // The last program's results stay if this one cannot be started.
    const bool hasStarted = attempt("Not started. ", [this] {
        m_form->avoidFolder(m_watched.outFolder);
        const WatchSettings settings = m_form->watchSettings();
        m_watcher = std::make_unique<Watcher>(settings, m_workspace.engineConfig());
        m_watched = settings;
    });
    if (!hasStarted)
        return;
    m_notice->hide();
    m_kernels->setKernels({});
    m_timeline->reset();
    m_output->follow(m_watcher->outputFile());
    m_wasAskedToEnd = false;
    m_hasNews = true;
    // The watcher takes in a bounded number of launches at a time, so reading them here is quick.
    connect(m_watcher.get(), &Watcher::changed, this, [this] {
        m_timeline->readNew(m_watcher->log(), m_watcher->report());
        m_hasNews = true;
    });
    connect(m_watcher.get(), &Watcher::finished, this, &WatchWindow::finish);
    m_refreshTimer.start();
    refresh();
}

void WatchWindow::stop()
{
    if (m_watcher->report().exitStatus)
        return m_watcher->abandon();
    m_watcher->program().stop(std::exchange(m_wasAskedToEnd, true) ? ChildProcess::Stop::Kill
                                                                   : ChildProcess::Stop::Ask);
    updateActions();
}

void WatchWindow::finish()
{
    m_hasNews = true;
    refresh();
    if (m_afterEnd)
        std::exchange(m_afterEnd, {})();
}

void WatchWindow::refresh()
{
    m_output->refresh();
    if (std::exchange(m_hasNews, false)) {
        m_kernels->setKernels(m_watcher->report().kernels);
        m_findings->setReport(m_watcher->report());
        m_findings->setVisible(m_findings->hasContent());
        m_verdict->setRemediesOf(m_watcher->report());
        m_timeline->refresh();
    }
    updateActions();
}

const Catch *WatchWindow::firstCapture() const
{
    const Catch *chosen = nullptr;
    for (std::size_t i = 0; m_watcher && i < m_watcher->report().catches.size(); ++i) {
        const Catch &each = m_watcher->report().catches[i];
        if (!each.path.empty() && each.reason != CatchReason::Chosen)
            return &each;
        if (!each.path.empty())
            chosen = &each;
    }
    return chosen;
}

void WatchWindow::openCapture(const Catch &caught)
{
    bringToFront(*parentWidget());
    m_mendBar->expect(caught.path, m_watched);
    m_workspace.openAndStart(caught.path.string(), caught.device,
                             caught.reason == CatchReason::Chosen ? StudyKind::Sweep
                                                                  : StudyKind::Diagnose);
}

void WatchWindow::updateActions()
{
    const std::string whyBusy = isWatching()       ? "The program is still being watched"
                                : m_export.valid() ? "An export is being written"
                                                   : "";
    enable(m_start, whyBusy);
    const bool killsNext = isWatching() && m_wasAskedToEnd && !m_watcher->report().exitStatus;
    m_stop->setText(killsNext ? "&Kill" : "S&top");
    enable(m_stop, isWatching() ? "" : "No program is running");
    for (QAction *action : m_exports)
        enable(action, m_watcher ? whyBusy : "No program has been watched yet");
    const std::string whyNotOpenable =
        m_workspace.isBusy() ? "The main window is busy with a run" : "";
    m_findings->setWhyNotOpenable(whyNotOpenable);
    const Catch *first = firstCapture();
    m_open->setVisible(first != nullptr);
    if (first) {
        m_open->setText(openingLabelOf(*first));
        enable(m_open, whyNotOpenable);
    }
    if (m_watcher)
        m_verdict->describe(*m_watcher, m_watched, m_wasAskedToEnd);
}

bool WatchWindow::mayWrite(const std::filesystem::path &file, bool asScenario)
{
    return attempt("Not saved: ", [&] { m_workspace.checkOutput(file, asScenario); });
}

/// Millions of launches take seconds to write, so another thread does it. A finished watcher does
/// not change, and Start is disabled meanwhile.
void WatchWindow::exportTo(const std::filesystem::path &file, Exporter write)
{
    const auto report = [this, file] {
        if (attempt("Not exported: ", [this] { std::exchange(m_export, {}).get(); }))
            m_notice->post(Severity::Note, qt("Exported to " + file.string()));
        updateActions();
    };
    m_export = std::async(std::launch::async, [=, this] {
        const auto whenDone = qScopeGuard([&] { QMetaObject::invokeMethod(this, report); });
        write(file, *m_watcher);
    });
    updateActions();
}

void WatchWindow::confirmEnd(const std::function<void()> &afterwards)
{
    bringToFront(*this);
    const bool isRunning = !m_watcher->report().exitStatus;
    auto *question =
        new QMessageBox(QMessageBox::Warning, "Watch a Program",
                        isRunning ? qt(programNameOf(m_watched) +
                                       " is still running. If you leave it running, it is not "
                                       "watched any more, and its further output is lost.")
                                  : "A launch is still being examined, and has not been saved.",
                        QMessageBox::Cancel, this);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    const QAbstractButton *end = question->addButton(
        isRunning ? (m_wasAskedToEnd ? "&Kill It" : "&Stop It") : "&Wait for It",
        QMessageBox::AcceptRole);
    const QAbstractButton *leave = question->addButton(
        isRunning ? "&Leave It Running" : "&Discard It", QMessageBox::DestructiveRole);
    question->setDefaultButton(QMessageBox::Cancel);
    const auto answered = [=, this](const QAbstractButton *button) {
        m_afterEnd = button == end || button == leave ? afterwards : nullptr;
        if (!m_afterEnd)
            return;
        if (!isWatching())
            finish();
        else if (button == leave)
            m_watcher->abandon();
        else if (!m_watcher->report().exitStatus)
            stop();
    };
    connect(question, &QMessageBox::buttonClicked, this, answered, Qt::QueuedConnection);
    question->open();
}

void WatchWindow::closeEvent(QCloseEvent *event)
{
    if (isWatching()) {
        event->ignore();
        return confirmEnd([this] { close(); });
    }
    m_settings.setValue("layout/watchGeometry", saveGeometry());
    QMainWindow::closeEvent(event);
}

} // namespace kwb
