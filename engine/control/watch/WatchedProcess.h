#pragma once

#include "control/watch/LaunchLog.h"
#include "control/watch/WatchReport.h"
#include "watch/channel/EventRing.h"

#include <memory>
#include <utility>

namespace kwb {

/// The folder of one watched process. It is removed when nothing needs its files any more.
using ProcessFolder = std::shared_ptr<const std::filesystem::path>;

/// A launch that may become a capture, with the folder that holds its files.
struct Candidate {
    event::Caught caught;
    ProcessFolder folder;
    /// The process ended during the launch. Only a replay can tell whether the launch was the
    /// cause.
    bool endedWithProcess = false;
    /// Nothing is to be saved. The launch's program is only searched for what cannot be watched.
    bool isOnlyProgram = false;
};

/// Reads the events of one process's use of one API, and enters them in the report.
class WatchedProcess
{
public:
    /// `startTime` is when the program was started. Throws std::system_error.
    WatchedProcess(const std::filesystem::path &folder, WatchReport &report, LaunchLog &log,
                   Clock::time_point startTime);

    /// Reads the events that have arrived. Returns whether there were any.
    bool read();
    /// Whether the process has ended, or has replaced itself with another program.
    bool hasEnded() const;
    /// Makes candidates of the launches that were running when the process ended. Call read()
    /// first.
    void finish(bool wasStoppedFromOutside);
    std::vector<Candidate> takeCandidates() { return std::exchange(m_candidates, {}); }
    std::int64_t processId() const { return m_process.processId; }

private:
    void handle(const event::Started &event) { m_process = event; }
    void handle(const event::KernelSeen &event) { m_names.push_back(event.name); }
    void handle(const event::Launched &event)
    {
        ++m_report.kernels[indexOf(event.kernel)].launches;
    }
    void handle(const event::Timed &event);
    void handle(const event::CallFailed &event);
    void handle(const event::Building &event);
    void handle(const event::TrapsUnmasked &event);
    void handle(const event::Missed &event);
    void handle(const event::Begun &event) { m_running.push_back(event); }
    void handle(const event::Ended &event);
    void handle(const event::Caught &event);
    void handle(const event::MayHaveVariables &event);
    /// A kernel is entered in the report at its first launch, since many are never launched.
    int indexOf(int kernel);

    ProcessFolder m_folder;
    EventRing m_ring;
    WatchReport &m_report;
    LaunchLog &m_log;
    std::int64_t m_startTime;
    event::Started m_process;
    std::vector<std::string> m_names;
    std::map<int, int> m_indices;
    std::vector<event::Begun> m_running;
    std::vector<Candidate> m_candidates;
    int m_openBuilds = 0;
    std::vector<Trap> m_traps;
};

} // namespace kwb
