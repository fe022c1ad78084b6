#include "control/scheduler/Scheduler.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scheduler/LocalHost.h"
#include "control/scheduler/RemoteHost.h"
#include "control/scheduler/ThreadPosting.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Progress is passed on at most this often. A worker may report thousands of times a second.
constexpr Milliseconds progressInterval{40};

Inventory inventoryOf(const Machine &machine, const std::map<Api, Reply> &answers)
{
    Inventory inventory;
    for (const auto &[api, reply] : answers) {
        if (const auto *list = std::get_if<DeviceList>(&reply)) {
            append(inventory.devices, list->devices);
            if (!list->unusableDevices.empty())
                inventory.unavailable.push_back({api, joined(list->unusableDevices, " "), machine});
            continue;
        }
        const auto &failure = std::get<Failure>(reply);
        inventory.unavailable.push_back(
            {api, failure.findings[0].message + ' ' + failure.findings[0].advice, machine,
             failure.status == Status::Cancelled});
    }
    for (Device &device : inventory.devices)
        device.machine = machine;
    return inventory;
}

} // namespace

Scheduler::Scheduler(Engine &engine, EngineConfig config)
    : m_engine(engine), m_config(std::move(config)), m_resumeTimer(this),
      m_references(this, std::bind_front(&Scheduler::emitPrinted, this))
{
    m_resumeTimer.setSingleShot(true);
    m_resumeTimer.callOnTimeout(this, [this] {
        for (PooledWorker &worker : m_workers) {
            if (worker.state == State::Paused)
                submitOrPause(worker);
        }
    });
}

/// Closes all connections first, so that their destructors do not wait one after another.
Scheduler::~Scheduler()
{
    for (const auto &[key, host] : m_hosts)
        host->release();
}

WorkerHost &Scheduler::hostFor(const Machine &machine, int slotNumber)
{
    std::unique_ptr<WorkerHost> &host =
        m_hosts[{machine.isRemote() ? machine : Machine(), slotNumber}];
    if (host)
        return *host;
    const Printer printer = std::bind_front(&Scheduler::emitPrinted, this);
    const auto waiting = [this, machine](const std::string &text) {
        if (std::ranges::none_of(m_workers, &PooledWorker::isWorking))
            postCall(m_engine, &Engine::waiting, machine, QString::fromStdString(text));
    };
    if (machine.isRemote())
        host = std::make_unique<RemoteHost>(machine, m_config, printer, waiting);
    else
        host = std::make_unique<LocalHost>(m_config, printer);
    return *host;
}

void Scheduler::discover(int requestId, const Machine &machine, const std::vector<Api> &apis)
{
    const auto answers = std::make_shared<std::map<Api, Reply>>();
    for (const Api api : apis) {
        const auto done = [=, this, apiCount = apis.size()](Reply reply, Milliseconds) {
            answers->emplace(api, std::move(reply));
            if (answers->size() == apiCount)
                postCall(m_engine, &Engine::discovered, requestId, inventoryOf(machine, *answers));
        };
        hostFor(machine).submit({requestId, api, Pool::Main, ListDevices{}, done});
    }
}

void Scheduler::ask(int requestId, Task task, Pool pool)
{
    const auto done = [this, requestId](Reply reply, Milliseconds) {
        postCall(m_engine, &Engine::answered, requestId, std::move(reply));
    };
    hostFor(task.machine).submit({requestId, task.api, pool, std::move(task.request), done});
}

void Scheduler::withdraw(int ownerId)
{
    for (const auto &[key, host] : m_hosts)
        host->cancel(ownerId);
}

void Scheduler::start(int runId, std::shared_ptr<Study> study)
{
    stop();
    m_runId = runId;
    m_study = std::move(study);
    const std::vector<Device> sharingDevices = m_study->sharingDevices();
    m_workers.resize(std::max<std::size_t>(sharingDevices.size(), 1));
    for (int number = 0; number < std::ssize(sharingDevices); ++number) {
        m_workers[number].slot = {number, sharingDevices[number]};
        identifyDevice(m_workers[number]);
    }
    assignTasks();
}

void Scheduler::stop()
{
    if (!m_study)
        return;
    // A long launch may run on after its worker has been killed, until Windows resets the GPU.
    for (const PooledWorker &worker : m_workers) {
        if (worker.state == State::Busy && worker.task.tdr &&
            worker.latest.stage == Stage::Launch &&
            Clock::now() - worker.advancedAt > worker.task.tdr->delay / 4)
            pacerFor(worker.task)->recordReset(ResetPacer::now());
    }
    m_study->cancel();
    emitFinishedPoints();
    finishRun(true);
}

/// The first worker is kept for the next run, unless the user stopped this run and so may want the
/// device or the cluster allocation to be freed.
void Scheduler::finishRun(bool stopped)
{
    withdraw(m_runId);
    m_references.clear();
    m_resumeTimer.stop();
    m_study.reset();
    for (const PooledWorker &worker : std::exchange(m_workers, {})) {
        if (worker.host && (stopped || worker.slot.number > 0))
            worker.host->release();
    }
    postCall(m_engine, &Engine::finished, m_runId, stopped);
}

void Scheduler::identifyDevice(PooledWorker &worker)
{
    const Device wanted = *worker.slot.device;
    const auto done = [this, &worker, wanted](Reply reply, Milliseconds) {
        const auto *list = std::get_if<DeviceList>(&reply);
        if (list && list->find(wanted.index)) {
            worker.state = State::Idle;
            worker.slot.device = *list->find(wanted.index);
            worker.slot.device->machine = wanted.machine;
        } else {
            worker.state = State::Unavailable;
            worker.host->release();
            m_whyUnavailable =
                list ? Failure::of(
                           Status::LaunchError, Stage::Start,
                           fmt::format("The worker's machine has no device {}.", wanted.id()),
                           "Ask for the same devices in each job.")
                     : std::get<Failure>(reply);
            const std::string note =
                fmt::format("Worker {} is not used. {}\n", worker.slot.number + 1,
                            m_whyUnavailable.findings[0].message);
            emitPrinted(note);
        }
        assignTasks();
    };
    worker.state = State::Identifying;
    worker.host = &hostFor(wanted.machine, worker.slot.number);
    worker.host->submit({m_runId, wanted.api, Pool::Main, ListDevices{}, done});
}

void Scheduler::assignTasks(int firstSlot)
{
    for (std::size_t turn = 0; turn < m_workers.size(); ++turn) {
        PooledWorker &worker = m_workers[(firstSlot + turn) % m_workers.size()];
        if (worker.state != State::Idle)
            continue;
        if (std::optional<Task> task = m_study->next(worker.slot)) {
            worker.task = std::move(*task);
            submitOrPause(worker);
        }
    }
    const auto anyIs = [this](State state) {
        return contains(m_workers, state, &PooledWorker::state);
    };
    const bool isRunning = anyIs(State::Busy) || anyIs(State::Paused) ||
                           (anyIs(State::Identifying) && !anyIs(State::Idle));
    // If every worker is unavailable, each remaining task fails with the reason for that.
    while (!isRunning && !anyIs(State::Idle) && m_study->next(m_workers[0].slot))
        m_study->report(m_workers[0].slot, m_whyUnavailable, {});
    emitFinishedPoints();
    if (!isRunning)
        finishRun(false);
}

ResetPacer *Scheduler::pacerFor(const Task &task)
{
    // Windows counts the resets of all GPUs together, whichever process caused them.
    if (task.tdr)
        return &m_resetPacers.try_emplace("TDR", *task.tdr, m_config.resetFolder).first->second;
    return task.resettableDeviceId.empty() ? nullptr : &m_resetPacers[task.resettableDeviceId];
}

void Scheduler::submitOrPause(PooledWorker &worker)
{
    const Clock::time_point submitTime = Clock::now();
    Task &task = worker.task;
    ResetPacer *pacer = pacerFor(task);
    StudyProgress initial = m_study->progress(worker.slot, {}, {});
    if (const Milliseconds pause = pacer ? pacer->pause(ResetPacer::now()) : Milliseconds();
        pause > Milliseconds::zero())
        initial.pause = pause;
    worker.latest = {};
    worker.state = initial.pause ? State::Paused : State::Busy;
    worker.host = &hostFor(task.machine, worker.slot.number);
    emitProgress(worker, initial);
    if (initial.pause)
        return m_resumeTimer.start(std::chrono::milliseconds(500));

    const auto done = [this, &worker, pacer](Reply reply, Milliseconds wallTime) {
        if (pacer)
            pacer->record(reply, ResetPacer::now());
        const auto *failure = std::get_if<Failure>(&reply);
        worker.state = State::Idle;
        if (failure && failure->workerLost && worker.slot.device)
            identifyDevice(worker);
        m_study->report(worker.slot, std::move(reply), wallTime);
        assignTasks(worker.slot.number);
    };
    const auto progressed = [this, &worker, lastReport = submitTime,
                             firstReport = std::optional<Clock::time_point>()](
                                const Progress &progress) mutable {
        // PoCL may compile at any enqueue, so each chunk (a part of a split launch) starts with a
        // brief build stage, which is not worth showing.
        const bool betweenChunks =
            progress.stage == Stage::Build && (progress.pass > 0 || progress.fraction > 0);
        worker.note(progress);
        firstReport = firstReport.value_or(Clock::now());
        if (betweenChunks || Clock::now() - lastReport < progressInterval)
            return;
        lastReport = Clock::now();
        emitProgress(worker, m_study->progress(worker.slot, progress, lastReport - *firstReport));
    };
    initial.step = "running the reference command";
    m_references.submit(*worker.host,
                        {m_runId, task.api, Pool::Main, std::move(task.request), done, progressed},
                        [this, &worker, initial] { emitProgress(worker, initial); });
}

/// When several workers share a study, only the first that is working has its progress shown.
void Scheduler::emitProgress(const PooledWorker &worker, StudyProgress progress)
{
    const auto isWorking = std::mem_fn(&PooledWorker::isWorking);
    if (std::any_of(m_workers.begin(), m_workers.begin() + worker.slot.number, isWorking))
        return;
    if (worker.slot.device) {
        progress.busyWorkers = std::ranges::count_if(m_workers, isWorking);
        progress.queuedWorkers = std::ranges::count_if(
            m_workers, [](const PooledWorker &each) { return each.host->isWaiting(); });
    }
    if (progress.timeLeft && progress.busyWorkers > 1)
        *progress.timeLeft /= static_cast<double>(progress.busyWorkers);
    postCall(m_engine, &Engine::progressed, m_runId, progress);
}

void Scheduler::emitPrinted(const std::string &text)
{
    postCall(m_engine, &Engine::printed, QByteArray::fromStdString(text));
}

void Scheduler::emitFinishedPoints()
{
    if (const std::vector<SeriesPoint> points = m_study->takeFinished(); !points.empty())
        postCall(m_engine, &Engine::pointsFinished, m_runId, points);
}

} // namespace kwb
