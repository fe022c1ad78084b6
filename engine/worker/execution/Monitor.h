#pragma once

#include "common/platform/StandardStreams.h"
#include "common/protocol/Messages.h"

#include <functional>
#include <mutex>
#include <thread>

namespace kwb {

/// Sends this worker process's replies and progress to the engine (its parent process), and
/// enforces deadlines. The worker's main thread may be stuck in a driver for ever, so the monitor
/// has a thread of its own, which also sends heartbeats. No API can abort a running kernel, so the
/// monitor ends the process when a deadline passes or the engine has gone.
class Monitor
{
public:
    explicit Monitor(const StandardStreams &streams);

    void beginRequest();
    /// Sends the last reply to a request.
    void finishRequest(const Reply &reply);

    /// Enters a stage and clears the deadline. The engine is told at once, so that it knows in
    /// which stage a crash happened.
    void enter(Stage stage, std::string kernel = {});
    /// Updates the progress that the next heartbeat will carry.
    void advance(int pass, double fraction, std::optional<Milliseconds> passTimeLeft);
    /// Tells the engine at once which work-groups are about to run, in case they crash the process.
    void announce(const GroupSpan &running);
    /// Says which time step is running, or that none is. Unless `isExact`, later steps may start
    /// unannounced. The engine is told at once if what it knows would otherwise be wrong.
    void announceStep(std::optional<std::int64_t> step, bool isExact);
    Stage stage() const;
    /// Sends the request's last reply and ends the process. May be called from any thread.
    [[noreturn]] void abandon(const Reply &reply);

    /// Reports `failure` and ends the process after `limit`, unless the deadline is cleared or
    /// replaced before then.
    void setDeadline(Milliseconds limit, std::function<Failure()> failure);
    void clearDeadline() { setDeadline({}, nullptr); }
    /// Enters the build stage, with a deadline of its own.
    void enterBuild(Milliseconds allowance);

private:
    void watch(const std::stop_token &stop);

    const StandardStreams &m_streams;
    mutable std::mutex m_mutex;
    std::optional<Progress> m_progress; ///< empty between requests
    Clock::time_point m_deadlineSetAt;
    Milliseconds m_timeLimit{};
    std::function<Failure()> m_deadlineFailure; ///< null while there is no deadline
    std::jthread m_thread;
};

} // namespace kwb
