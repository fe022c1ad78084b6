#include "control/scheduler/Engine.h"

#include "control/scheduler/Scheduler.h"

namespace kwb {

Engine::Engine(EngineConfig config) : m_scheduler(new Scheduler(*this, std::move(config)))
{
    m_thread.setObjectName("engine");
    m_scheduler->moveToThread(&m_thread);
    connect(&m_thread, &QThread::finished, m_scheduler, &QObject::deleteLater);
    m_thread.start();
}

Engine::~Engine()
{
    m_thread.quit();
    m_thread.wait();
}

void Engine::discover(std::vector<Api> apis)
{
    QMetaObject::invokeMethod(m_scheduler,
                              [this, apis = std::move(apis)] { m_scheduler->discover(apis); });
}

int Engine::start(std::shared_ptr<Study> study)
{
    const int run = ++m_lastNumber;
    QMetaObject::invokeMethod(
        m_scheduler, [this, run, study = std::move(study)] { m_scheduler->start(run, study); });
    return run;
}

void Engine::stop()
{
    QMetaObject::invokeMethod(m_scheduler, &Scheduler::stop);
}

int Engine::ask(Task task, Pool pool)
{
    const int question = ++m_lastNumber;
    QMetaObject::invokeMethod(m_scheduler,
                              [this, question, pool, task = std::move(task)]() mutable {
                                  m_scheduler->ask(question, std::move(task), pool);
                              });
    return question;
}

void Engine::withdraw(int question)
{
    QMetaObject::invokeMethod(m_scheduler, [this, question] { m_scheduler->withdraw(question); });
}

} // namespace kwb
