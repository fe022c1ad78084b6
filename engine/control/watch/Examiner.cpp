#include "control/watch/Examiner.h"

namespace kwb {

Examiner::Examiner(WatchSettings settings, EngineConfig config)
    : m_settings(std::move(settings)), m_config(std::move(config)),
      m_thread(QThread::create([this] { work(); }))
{
    m_thread->start();
}

Examiner::~Examiner()
{
    {
        const std::scoped_lock lock(m_mutex);
        m_isCancelled = true;
    }
    m_wakeUp.notify_one();
    m_thread->wait();
}

void Examiner::add(Candidate candidate)
{
    ++m_pending;
    const std::scoped_lock lock(m_mutex);
    m_queue.push_back(std::move(candidate));
    m_wakeUp.notify_one();
}

std::vector<Examiner::Outcome> Examiner::takeOutcomes()
{
    const std::scoped_lock lock(m_mutex);
    m_pending -= static_cast<int>(m_outcomes.size());
    return std::exchange(m_outcomes, {});
}

void Examiner::work()
{
    Replayer replayer(m_config, m_isCancelled);
    std::unique_lock lock(m_mutex);
    for (;;) {
        m_wakeUp.wait(lock, [this] { return m_isCancelled || !m_queue.empty(); });
        if (m_isCancelled)
            return;
        const Candidate candidate = std::move(m_queue.front());
        m_queue.pop_front();
        lock.unlock();
        Outcome outcome{candidate.caught.reason, {}};
        try {
            outcome.second = examine(candidate, m_settings, replayer);
        } catch (const ReplayCancelled &) {
            return;
        }
        // A program may raise many suspicions. The chosen launch's files are needed once more.
        const LaunchRecord &launch = candidate.caught.launch;
        for (const RegionRecord &region : launch.regions) {
            if (std::error_code ignored; !candidate.caught.sharesFiles && !region.file.empty())
                std::filesystem::remove(*candidate.folder / region.file, ignored);
        }
        lock.lock();
        m_outcomes.push_back(std::move(outcome));
    }
}

} // namespace kwb
