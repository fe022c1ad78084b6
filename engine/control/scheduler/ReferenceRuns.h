#pragma once

#include "control/scheduler/ReferenceRun.h"

#include <list>

namespace kwb {

/// Stands between a study's jobs and their workers, and gives a job the expected values of its
/// reference command. The command runs once for each set of inputs, so configurations, devices and
/// retries with the same inputs share its outcome.
class ReferenceRuns
{
public:
    /// The object follows `owner` to its thread.
    ReferenceRuns(QObject *owner, Printer printer) : m_printer(std::move(printer)), m_answers(owner)
    {}

    /// Submits the job to the host, after running its reference command if it has one. If that
    /// command fails, the job is answered with the failure instead.
    void submit(WorkerHost &host, Job job, std::function<void()> commandStarted);
    /// Ends the commands and forgets their outcomes, since the user may edit a script between runs.
    /// The hosts must have cancelled the jobs of the study.
    void clear();

private:
    struct WaitingJob {
        WorkerHost *host = nullptr;
        Job job;
        std::function<void()> commandStarted;
    };

    struct Entry {
        std::string inputs;                ///< identifies what the command is given
        std::unique_ptr<ReferenceRun> run; ///< null once there is an outcome
        std::vector<WaitingJob> waiting;
        ReferenceRun::Outcome outcome;
    };

    void start(Entry &entry);
    void finish(Entry &entry, ReferenceRun::Outcome outcome);
    void pass(WaitingJob waiting, const ReferenceRun::Outcome &outcome);

    Printer m_printer;
    std::list<Entry> m_entries; ///< the most recently used comes last
    QObject m_answers;          ///< receives the answers that wait in the event queue
};

} // namespace kwb
