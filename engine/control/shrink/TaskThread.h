#pragma once

#include "control/studies/Study.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace kwb {

/// Thrown by TaskThread::perform() once the study has been stopped.
struct TasksCancelled : std::exception {
};

/// Lets a study be written as an ordinary function that waits for each reply. The function has a
/// thread only for its stack: it takes turns with the scheduler, and the two never run at once.
class TaskThread
{
public:
    /// `body` starts at the first call of next(), and must not throw.
    explicit TaskThread(std::function<void()> body) : m_body(std::move(body)) {}
    ~TaskThread() { cancel(); }
    TaskThread(const TaskThread &) = delete;
    TaskThread &operator=(const TaskThread &) = delete;

    /// For the body: hands out a task, and waits for the reply. Throws TasksCancelled.
    Reply perform(Task task);

    /// Runs the body up to its next task. Returns nothing once the body has ended.
    std::optional<Task> next();
    void report(Reply reply) { m_reply = std::move(reply); }
    /// Makes perform() throw, and waits for the body to end.
    void cancel();

private:
    enum class Turn { Scheduler, Body };

    void giveTurn(Turn turn);
    void awaitTurn(Turn turn);

    std::function<void()> m_body;
    std::thread m_thread;
    std::mutex m_mutex;
    std::condition_variable m_turnChanged;
    Turn m_turn = Turn::Scheduler;
    std::optional<Task> m_task;
    Reply m_reply;
    bool m_isCancelled = false;
    bool m_hasEnded = false;
};

} // namespace kwb
