#pragma once

#include "control/session/AsyncHistory.h"
#include "control/session/DataThread.h"
#include "control/session/MachineList.h"
#include "control/session/Project.h"

namespace kwb {

/// Takes a user's request all the way to a stored run, for both the kwb command and the window. A
/// session finds the devices, prepares the scenario, starts the study (a sequence of measurements,
/// such as a sweep over sizes), and records its points (the results at each size n) in the history.
/// No call waits for a worker: the caller watches the signals of machines(), project() and the
/// session.
class Session : public QObject
{
    Q_OBJECT

public:
    /// Adds the machines that the request's --via options name. Throws InputError.
    Session(SessionMode mode, UserRequest request, const EngineConfig &config, Catalog catalog,
            const std::filesystem::path &historyFile);

    const Catalog &catalog() const { return m_catalog; }
    Engine &engine() { return m_engine; }
    MachineList &machines() { return m_machines; }
    const MachineList &machines() const { return m_machines; }
    Project &project() { return m_project; }
    const Project &project() const { return m_project; }
    AsyncHistory &history() { return m_history; }

    const UserRequest &request() const { return m_request; }
    /// Replaces an option's values; an empty list restores its default.
    void setOption(const std::string &name, const std::vector<std::string> &values);
    /// The kwb command that carries out the request on the open project. Throws InputError if the
    /// project has changes that kwb could not read from files.
    std::string commandLine() const;

    /// The devices that the request selects. Throws InputError, which says why there are none.
    std::vector<Device> devices() const;
    /// Throws InputError if the project or a setting is known to be wrong. The check is quick.
    void check() const;
    /// The set-up for `request`, which is request() or a variation of it with another command or
    /// range. The project must not be busy. Throws InputError.
    Setup setup(const UserRequest &request) const;
    /// In a batch session, the build failure of a kernel file. The run reports it as its result.
    std::optional<Failure> buildFailure() const;

    /// Reads and converts the set-up's input files in the background, which must precede a run. The
    /// session is busy until it calls `done`, which it does at once if there are no such files.
    /// Throws InputError.
    void loadInputs(Setup setup,
                    const std::function<void(Setup, const DataThread::Outcome &)> &done);
    /// Does other slow work on data in the same way.
    void startDataWork(DataThread::Work work, const DataThread::Completion &done);

    /// Throws InputError if the run would do what the user must allow first: start a reference
    /// command, or make Windows reset a GPU.
    void checkConsent(const Setup &setup) const;
    /// Starts the run's study, adds its points to `run`, and stores them. If the run needs
    /// ceilings that are not stored yet, those are measured first. `run` must stay in place
    /// until finished() and peaksFound() have been emitted. Throws InputError.
    void start(Run &run);
    /// Starts a study that keeps its own results, such as a measurement of accuracy.
    void start(std::shared_ptr<Study> study);
    bool isBusy() const { return m_busy || isWorkingOnData(); }
    bool isWorkingOnData() const { return !m_dataThreads.empty(); }
    void stop();
    /// Sends a single task to a worker, and calls `answered` with the reply.
    void ask(Task task, std::function<void(const Reply &)> answered);

signals:
    void pointsAdded();
    /// The points are in the history, so killing the program cannot lose them.
    void pointsStored(const std::vector<kwb::SeriesPoint> &points);
    /// The curves of the latest run have got their devices' peak GB/s and GFLOP/s from the history.
    void peaksFound();
    void finished();
    void dataProgressed(const kwb::DataProgress &progress);
    /// isWorkingOnData() has changed.
    void dataWorkChanged();

private:
    void updateProject();
    void startRecorded(Run &run, const std::shared_ptr<Study> &study);
    /// Copies a run's input files into the history, and then starts its study.
    void keepAndStart(const std::map<std::string, Blob> &inputs,
                      const std::shared_ptr<Study> &study);

    SessionMode m_mode;
    UserRequest m_request;
    Catalog m_catalog;
    Engine m_engine;
    MachineList m_machines;
    Project m_project;
    AsyncHistory m_history;
    Run *m_run = nullptr; ///< the run in progress, if the study makes one
    bool m_busy = false;
    std::function<void()> m_afterCeilings; ///< starts the run, while its ceilings are measured
    std::map<int, std::function<void(const Reply &)>> m_replyHandlers; ///< by request id
    bool m_wasStopped = false;               ///< stop() has been called since the latest run began
    std::vector<DataThread *> m_dataThreads; ///< those of the session's children that are at work
};

/// Sets the options that select `devices` in a new kwb process. That process derives its own
/// machine names from its --via options, so the device ids are rewritten to use those names.
void selectInNewProcess(UserRequest &request, std::vector<Device> devices);

} // namespace kwb
