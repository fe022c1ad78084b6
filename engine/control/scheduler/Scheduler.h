#pragma once

#include "control/scheduler/Engine.h"
#include "control/scheduler/ReferenceRuns.h"
#include "control/scheduler/ResetPacer.h"
#include "control/scheduler/WorkerHost.h"

#include <QTimer>

#include <map>
#include <memory>

namespace kwb {

/// Does the work behind Engine's functions, on the engine thread. It gives the running study's
/// tasks and any single requests to local and remote workers, and reports through Engine's signals.
class Scheduler : public QObject
{
public:
    Scheduler(Engine &engine, EngineConfig config);
    ~Scheduler() override;

    // Engine.h describes these functions.
    void discover(int requestId, const Machine &machine, const std::vector<Api> &apis);
    void start(int runId, std::shared_ptr<Study> study);
    void stop();
    void ask(int requestId, Task task, Pool pool);
    void withdraw(int ownerId);
    void leave(const Machine &machine) { hostFor(machine).release(); }

private:
    /// What a PooledWorker is doing.
    enum class State { Identifying, Idle, Paused, Busy, Unavailable };

    /// One of the workers that serve the running study (a sequence of measurements). When several
    /// share a study, each first identifies its device and only then gets tasks, so that no task
    /// waits in a cluster's queue.
    struct PooledWorker {
        WorkerSlot slot;
        State state = State::Idle;
        Task task; ///< kept while the worker is paused
        WorkerHost *host = nullptr;
        Progress latest;
        Clock::time_point advancedAt; ///< when the task's progress last changed

        void note(const Progress &progress)
        {
            if (std::tie(progress.stage, progress.pass, progress.fraction, progress.step) !=
                std::tie(latest.stage, latest.pass, latest.fraction, latest.step))
                advancedAt = Clock::now();
            latest = progress;
        }

        /// Whether the worker has a task, and is not waiting for a connection or in a queue.
        bool isWorking() const
        {
            return state == State::Paused || (state == State::Busy && !host->isWaiting());
        }
    };

    /// A slot number identifies one of a study's workers. Each slot gets its own WorkerHost, even
    /// on the same machine, so that the workers can run at the same time.
    WorkerHost &hostFor(const Machine &machine, int slotNumber = 0);
    /// Connects the worker, and has it list its devices to confirm that it has the slot's device.
    void identifyDevice(PooledWorker &worker);
    /// Offers the study's next tasks to the idle workers, beginning with `firstSlot`. Finishes the
    /// run if no work remains.
    void assignTasks(int firstSlot = 0);
    /// Null if the task cannot make a driver reset its device.
    ResetPacer *pacerFor(const Task &task);
    /// Submits the worker's task, or pauses the worker if its GPU has been reset too often of late.
    void submitOrPause(PooledWorker &worker);
    void emitProgress(const PooledWorker &worker, StudyProgress progress);
    void emitFinishedPoints();
    void emitPrinted(const std::string &text);
    void finishRun(bool stopped);

    Engine &m_engine;
    EngineConfig m_config;
    std::map<std::pair<Machine, int>, std::unique_ptr<WorkerHost>> m_hosts;
    int m_runId = 0;
    std::shared_ptr<Study> m_study;
    std::vector<PooledWorker> m_workers;
    Failure m_whyUnavailable; ///< from the last worker that could not identify its device
    std::map<std::string, ResetPacer> m_resetPacers; ///< by device id
    QTimer m_resumeTimer;                            ///< tries the paused workers again
    ReferenceRuns m_references;
};

} // namespace kwb
