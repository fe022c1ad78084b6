#pragma once

#include "control/watch/Examination.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace kwb {

/// Examines candidates one after the other, on a thread of its own.
class Examiner
{
public:
    /// A candidate's reason, with what became of it.
    using Outcome = std::pair<CatchReason, ExaminationResult>;

    Examiner(WatchSettings settings, EngineConfig config);
    /// Abandons the examination in progress, which leaves no files.
    ~Examiner();
    Examiner(const Examiner &) = delete;
    Examiner &operator=(const Examiner &) = delete;

    void add(Candidate candidate);
    std::vector<Outcome> takeOutcomes();
    /// How many candidates have been added whose outcomes have not been taken.
    int pending() const { return m_pending; }

private:
    void work();

    const WatchSettings m_settings;
    const EngineConfig m_config;
    int m_pending = 0;
    std::atomic<bool> m_isCancelled = false;
    std::mutex m_mutex;
    std::condition_variable m_wakeUp;
    std::deque<Candidate> m_queue;
    std::vector<Outcome> m_outcomes;
    std::unique_ptr<QThread> m_thread;
};

} // namespace kwb
