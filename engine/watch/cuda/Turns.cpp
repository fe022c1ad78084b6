#include "watch/cuda/Turns.h"

namespace kwb {

bool Turns::take(std::optional<StreamId> stream)
{
    std::unique_lock lock(m_mutex);
    const Clock::time_point arrival = Clock::now();
    const auto place = m_queue.insert(m_queue.end(), stream);
    while (place != m_queue.begin()) {
        if (!m_passing || (m_passing->isOver && m_passing->isOver())) {
            m_changed.wait(lock);
            continue;
        }
        const std::optional<StreamId> held = m_passing->stream;
        const Clock::time_point time = m_passing->time;
        const bool isElsewhere = stream && held && stream != held;
        if (isElsewhere || Clock::now() >= time) {
            if (!isElsewhere && arrival < time)
                m_lastRelease = time;
            m_queue.erase(place);
            return false;
        }
        m_changed.wait_until(lock, time);
    }
    return true;
}

void Turns::end()
{
    const std::scoped_lock lock(m_mutex);
    m_queue.pop_front();
    ++m_endedTurns;
    m_passing.reset();
    m_changed.notify_all();
}

void Turns::letPass(std::optional<StreamId> stream, Clock::time_point time,
                    std::function<bool()> isOver)
{
    const std::scoped_lock lock(m_mutex);
    m_passing = {stream, time, std::move(isOver)};
    m_lastRelease = Clock::now();
    m_changed.notify_all();
}

Clock::time_point Turns::stopPassing()
{
    const std::scoped_lock lock(m_mutex);
    m_passing.reset();
    return m_lastRelease;
}

void Turns::awaitLaunch()
{
    std::unique_lock lock(m_mutex);
    if (!m_queue.empty() && m_queue.front())
        m_changed.wait(lock, [this, before = m_endedTurns] { return m_endedTurns != before; });
}

} // namespace kwb
