#include "control/shrink/TaskThread.h"

namespace kwb {

void TaskThread::giveTurn(Turn turn)
{
    const std::scoped_lock lock(m_mutex);
    m_turn = turn;
    m_turnChanged.notify_all();
}

void TaskThread::awaitTurn(Turn turn)
{
    std::unique_lock lock(m_mutex);
    m_turnChanged.wait(lock, [&] { return m_turn == turn; });
}

Reply TaskThread::perform(Task task)
{
    if (!m_isCancelled) {
        m_task = std::move(task);
        giveTurn(Turn::Scheduler);
        awaitTurn(Turn::Body);
    }
    if (m_isCancelled)
        throw TasksCancelled();
    return std::move(m_reply);
}

std::optional<Task> TaskThread::next()
{
    if (m_hasEnded)
        return std::nullopt;
    giveTurn(Turn::Body);
    if (!m_thread.joinable()) {
        m_thread = std::thread([this] {
            m_body();
            m_hasEnded = true;
            giveTurn(Turn::Scheduler);
        });
    }
    awaitTurn(Turn::Scheduler);
    if (m_hasEnded)
        m_thread.join();
    return std::exchange(m_task, std::nullopt);
}

void TaskThread::cancel()
{
    m_isCancelled = true;
    if (m_thread.joinable())
        next();
    m_hasEnded = true;
}

} // namespace kwb
