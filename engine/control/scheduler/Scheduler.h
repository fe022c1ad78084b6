#pragma once

#include "control/scheduler/Engine.h"
#include "control/scheduler/ResetPacer.h"
#include "control/scheduler/Worker.h"

#include <map>
#include <memory>

namespace kwb {

/// Lives on the engine thread. Serves the study and the questions from a pool of workers, and
/// reports through the engine's signals.
class Scheduler : public QObject
{
public:
    Scheduler(Engine &engine, EngineConfig config);

    void discover(const std::vector<Api> &apis);
    /// Stops the study before it, if that is still running.
    void start(int run, std::shared_ptr<Study> study);
    void stop();
    void ask(int question, Task task, Pool pool);
    void withdraw(int owner);

private:
    Worker &worker(Api api, Pool pool = Pool::Main);
    void advance();
    void submitWhenSafe();
    void publish();

    Engine &m_engine;
    EngineConfig m_config;
    std::map<std::pair<Api, Pool>, std::unique_ptr<Worker>> m_workers;
    int m_run = 0;
    std::shared_ptr<Study> m_study;
    std::optional<Task> m_task; ///< that waits for its device
    std::map<std::string, ResetPacer> m_pacers;
    QTimer m_pause;
};

} // namespace kwb
