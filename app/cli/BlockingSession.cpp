#include "BlockingSession.h"

#include "Terminal.h"
#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "control/scenario/DeviceChoice.h"
#include "control/session/RunInputs.h"

#include <QAbstractEventDispatcher>
#include <QCoreApplication>

namespace kwb {

BlockingSession::BlockingSession(const UserRequest &request, const std::filesystem::path &binFolder)
    : Session(SessionMode::Batch, request,
              {request.has("worker-dir") && !request.has("via")
                   ? std::filesystem::absolute(request.value("worker-dir"))
                   : binFolder},
              Catalog::installedWith(binFolder), History::defaultFile())
{
    connect(&engine(), &Engine::waiting, this, [this](const Machine &machine, const QString &text) {
        m_progress.showWaiting(machine.name, text.toStdString());
    });
    connect(&engine(), &Engine::printed, this, [this](const QByteArray &text) {
        m_progress.clear();
        printMessage(text.toStdString());
    });
    connect(&engine(), &Engine::progressed, this,
            [this](int, const StudyProgress &progress) { m_progress.show(progress); });
    connect(this, &Session::dataProgressed, this,
            [this](const DataProgress &progress) { m_progress.show(progress); });
    connect(&history(), &AsyncHistory::warningRaised, this, [this](const QString &text) {
        m_progress.clear();
        printMessage("kwb: " + text.toStdString() + '\n');
    });
    onInterrupt(*this, [this] {
        m_interrupted = true;
        stop();
    });
}

void BlockingSession::processEventsUntil(const std::function<bool()> &isDone)
{
    deferInterrupts(true);
    // On Windows, Qt goes on waiting after it has delivered posted events.
    QAbstractEventDispatcher *dispatcher = QAbstractEventDispatcher::instance();
    const QObject whileWaiting;
    QObject::connect(dispatcher, &QAbstractEventDispatcher::aboutToBlock, &whileWaiting, [&] {
        if (isDone())
            dispatcher->interrupt();
    });
    while (!isDone())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    deferInterrupts(m_mustSaveResults);
    // An interrupt may have arrived while the last event was being handled.
    if (!m_mustSaveResults)
        QCoreApplication::processEvents();
    m_progress.clear();
}

void BlockingSession::waitUntil(const std::function<bool()> &isDone)
{
    processEventsUntil([&] { return m_interrupted || isDone(); });
    if (m_interrupted)
        throw Interruption();
}

Inventory BlockingSession::discover(const std::vector<std::string> &selectors,
                                    const std::vector<Api> &apis)
{
    machines().searchFor(selectors, apis);
    waitUntil([this] { return !machines().isSearching(); });
    return machines().inventory().value();
}

Inventory BlockingSession::discoverFor(const Scenario &scenario)
{
    const std::vector<std::string> selectors = request().values("device");
    Inventory inventory = discover(selectors, apisToSearch(selectors, scenario));
    for (const UnavailableApi &missing : inventory.unavailable) {
        if (missing.unreachable)
            throw InputError("{}", missing.reason);
    }
    return inventory;
}

void BlockingSession::prepare()
{
    discoverFor(project().scenario());
    devices(); // throws if there is no device to prepare for
    waitUntil([this] { return !project().isBusy(); });
}

Reply BlockingSession::waitForReply(Task task)
{
    const auto reply = std::make_shared<std::optional<Reply>>();
    ask(std::move(task), [reply](const Reply &answer) { *reply = answer; });
    waitUntil([&] { return reply->has_value(); });
    return std::move(**reply);
}

Setup BlockingSession::withInputs(Setup setup)
{
    if (hasInputs(setup.scenario))
        waitForDataWork([&](const DataWatcher &watcher) {
            kwb::loadInputs(setup, history().inputFolder(), watcher);
        });
    return setup;
}

void BlockingSession::waitForDataWork(DataThread::Work work)
{
    std::optional<DataThread::Outcome> outcome;
    startDataWork(std::move(work), [&](const DataThread::Outcome &ended) { outcome = ended; });
    processEventsUntil([&] { return outcome.has_value(); });
    if (outcome->wasStopped)
        throw Interruption();
    if (!outcome->error.empty())
        throw InputError("{}", outcome->error);
}

bool BlockingSession::perform(Run &run, const std::function<void()> &begun,
                              const PointHandler &added)
{
    bool hasPeaks = false;
    bool isStored = false;
    std::vector<SeriesPoint> pending;
    const QObject scope;
    connect(this, &Session::peaksFound, &scope, [&] { hasPeaks = true; });
    connect(&history(), &AsyncHistory::changed, &scope, [&] { isStored = true; });
    connect(this, &Session::pointsStored, &scope,
            [&](const std::vector<SeriesPoint> &points) { append(pending, points); });
    m_mustSaveResults = true;
    start(run);
    processEventsUntil([&] { return hasPeaks; });
    begun();
    while (!isStored || !pending.empty()) {
        processEventsUntil([&] { return isStored || !pending.empty(); });
        added(std::exchange(pending, {}));
    }
    return !m_interrupted;
}

bool BlockingSession::perform(std::shared_ptr<Study> study)
{
    m_mustSaveResults = true;
    start(std::move(study));
    processEventsUntil([this] { return !isBusy(); });
    return !m_interrupted;
}

} // namespace kwb
