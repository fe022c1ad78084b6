#pragma once

#include "control/studies/Study.h"

namespace kwb {

/// Measures one point (one size n), and finds out the cause if a launch overruns the watchdog,
/// which is its time limit. A launch can be split into chunks: ranges of work-groups that are
/// launched one after another.
///
/// If a chunk overruns, the point restarts with smaller chunks in that part of the launch, until it
/// finishes or a single work-group overruns. If an unchunked launch overruns, the same procedure
/// runs as a trial, to tell whether chunking would cure the timeout. If a single work-group
/// overruns in a chunk, the whole launch is tried, to tell whether that group waits for others.
///
/// Short time steps run in batches. If a batch crashes or overruns, the point restarts with single
/// steps from there on, to find the step.
class TimeoutTriage
{
public:
    /// Each retry costs a full watchdog period and, on some machines, a driver reset. So there are
    /// few retries, and they shrink the chunk fast: five take 30 million groups down to one.
    static constexpr std::size_t maxRetries = 5;
    static constexpr std::int64_t shrinkFactor = 32;

    /// Whether to make the extra runs that only serve to explain a timeout.
    enum class Trial { Skip, Run };

    TimeoutTriage(Device device, Measure request, Trial trial = Trial::Run);

    const Plan &plan() const { return m_request.plan; }
    /// The task for the next attempt.
    Task task() const { return Task::forDevice(m_device, m_request); }
    /// Whether chunks are being tried after an unchunked timeout.
    bool isInTrial() const { return m_unchunkedTimeout.has_value(); }
    const char *activity() const { return isInTrial() ? "trying chunks" : ""; }
    /// Returns the finished point, or nothing if task() must be run again.
    std::optional<Point> handleReply(Reply reply);

    /// The work-group that overran the watchdog when launched alone, if any.
    const std::optional<GroupSpan> &hungGroup() const { return m_hungGroup; }

private:
    /// Changes the request for another attempt. Returns false if no further attempt is useful.
    bool retry(const Failure &failure);
    /// Like retry(), for a failure in a batch of time steps.
    bool retryInSingleSteps(const Failure &failure);
    Point failedPoint(const Failure &failure) const;
    Point afterTrial(const Timing &timing);
    Point afterWholeLaunch(const Reply &reply) const;

    Device m_device;
    Measure m_request;
    Trial m_trial;
    std::optional<Failure> m_unchunkedTimeout; ///< the failure that started the trial
    std::optional<GroupSpan> m_hungGroup;
    bool m_isPausable = false; ///< pausing would work for the kernel of m_hungGroup
    /// The timeout of m_hungGroup, while the whole launch is being tried.
    std::optional<Failure> m_groupTimeout;
    std::optional<Failure> m_batchFailure; ///< set once single steps are being run
};

/// The launch's chunk with the most time per work-group, among those long enough to be reliable.
std::optional<ChunkTime> costliestChunk(const Timing &timing, int launch);

} // namespace kwb
