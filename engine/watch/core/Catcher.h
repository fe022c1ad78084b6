#pragma once

#include "watch/core/ObservedLaunch.h"
#include "watch/core/Reporter.h"

namespace kwb {

/// Accompanies one launch: copies its inputs before it starts, waits for it, and saves it if it
/// goes wrong or is the chosen one. The caller serialises the launches of one context, and no
/// function throws.
class Catcher
{
public:
    /// Whether a launch needs a Catcher at all.
    static bool isNeeded(Reporter &reporter, const WatchedKernel &kernel, std::int64_t number);

    /// Call this just before the program's launch reaches the driver.
    Catcher(Reporter &reporter, const WatchedKernel &kernel, std::int64_t number,
            ObservedLaunch &launch);
    bool isChosen() const { return m_isChosen; }
    /// Enqueues the scans behind a launch that the driver has accepted, if finish() is to be called
    /// later or on another thread. Returns whether finish() will wait for the launch.
    bool startChecks();
    /// Call this when the driver has accepted or refused the launch.
    void finish(bool wasAccepted);

private:
    void prepare();
    void awaitAndJudge();
    std::vector<int> enqueueScans();
    void judgeScans(const std::vector<int> &regions);
    bool takeTurnWithJudge();
    void save(Completion::State state);
    void report(CatchReason reason, const Completion &completion,
                const std::optional<Suspicion> &suspicion = {});
    void noteMissed(const std::string &what);

    Reporter &m_reporter;
    WatchControl &m_control;
    ObservedLaunch &m_launch;
    std::optional<std::vector<int>> m_scanned; ///< the regions whose scans have been enqueued
    bool m_isChosen;
    bool m_isAwaited = true;
    bool m_isDescribed = false;
    bool m_isAnnounced = false;
    bool m_isSaved = false;
};

} // namespace kwb
