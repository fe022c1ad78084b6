#pragma once

#include "common/platform/ChildProcess.h"
#include "control/scheduler/LockedFolder.h"
#include "control/scheduler/WorkerHost.h"

#include <QFile>

#include <map>
#include <thread>

namespace kwb {

/// Runs a plan's reference command once. A worker fills the buffers, which are copied into a
/// temporary folder on this machine. The command runs on that folder, and its files become expected
/// values. Destroying the object stops all of that and removes the folder.
class ReferenceRun : public QObject
{
public:
    /// The expected contents of each buffer that the command checks, or else a failure. The failure
    /// is the command's if it has the status Skipped, and otherwise the worker's.
    using Outcome = std::variant<std::vector<BufferContents>, Failure>;

    struct Callbacks {
        Printer printed;
        std::function<void()> commandStarted;
        /// Called once, from the event loop. It may destroy the ReferenceRun.
        std::function<void(Outcome)> finished;
    };

    /// `job` is a Measure whose plan has a check with Reference::Command. The host must cancel the
    /// jobs of that job's owner before this object is destroyed.
    ReferenceRun(WorkerHost &host, const Job &job, Callbacks callbacks);

private:
    /// Sends a request to the worker, and passes any reply but a Failure to `answered`.
    void ask(Request request, std::function<void(const Reply &)> answered);
    /// Learns the parameters' names from launch number `launch` on, and then saves the arguments.
    void findAliases(const Measure &measure, std::size_t launch);
    void saveArguments(const Measure &measure);
    void saveValues(const ArgumentList &arguments);
    /// Copies the buffers from number `index` and element `first` on, and then starts the command.
    void saveBuffers(std::size_t index, std::int64_t first);
    void append(const std::string &name, const std::string &bytes);
    void startCommand();
    void takeOutput(const QByteArray &bytes, bool isError);
    void commandEnded();
    std::vector<BufferContents> readExpected(const std::stop_token &stop) const;
    Failure failure(const std::string &what, const std::string &advice) const;
    void finish(Outcome outcome);

    WorkerHost &m_host;
    int m_ownerId;
    Api m_api;
    Plan m_plan;
    CheckPlan m_check;
    Callbacks m_callbacks;
    /// For each parameter that is given a whole buffer of another name, the name of that buffer.
    std::map<std::string, std::string> m_aliases;
    LockedFolder m_folder;
    std::unique_ptr<ChildProcess> m_process;
    QTimer m_timeLimit;
    qsizetype m_printedBytes = 0;
    QByteArray m_lastErrors; ///< the end of what the command wrote to stderr
    std::jthread m_reader;   ///< converts the command's files, which may be large
};

} // namespace kwb
