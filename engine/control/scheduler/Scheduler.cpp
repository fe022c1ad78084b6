#include "control/scheduler/Scheduler.h"

namespace kwb {
namespace {

/// Workers announce each change of stage, which can be thousands a second.
constexpr Milliseconds progressInterval{40};

Inventory inventoryOf(const std::map<Api, Reply> &answers)
{
    Inventory inventory;
    for (const auto &[api, reply] : answers) {
        if (const auto *list = std::get_if<DeviceList>(&reply)) {
            inventory.devices.insert(inventory.devices.end(), list->devices.begin(),
                                     list->devices.end());
        } else {
            const Finding &why = std::get<Failure>(reply).findings.front();
            inventory.unavailable.push_back({api, why.message + ' ' + why.advice});
        }
    }
    return inventory;
}

} // namespace

Scheduler::Scheduler(Engine &engine, EngineConfig config)
    : m_engine(engine), m_config(std::move(config)), m_pause(this)
{
    m_pause.setSingleShot(true);
    m_pause.setInterval(std::chrono::milliseconds(500));
    m_pause.callOnTimeout(this, &Scheduler::submitWhenSafe);
}

Worker &Scheduler::worker(Api api, Pool pool)
{
    std::unique_ptr<Worker> &slot = m_workers[{api, pool}];
    if (!slot)
        slot = std::make_unique<Worker>(
            api, m_config, [this](const QByteArray &text) { emit m_engine.printed(text); });
    return *slot;
}

void Scheduler::discover(const std::vector<Api> &apis)
{
    const auto answers = std::make_shared<std::map<Api, Reply>>();
    for (const Api api : apis) {
        worker(api).submit({0, ListDevices{}, [this, api, answers, all = apis.size()](Reply reply) {
                                answers->emplace(api, std::move(reply));
                                if (answers->size() == all)
                                    emit m_engine.discovered(inventoryOf(*answers));
                            }});
    }
}

void Scheduler::start(int run, std::shared_ptr<Study> study)
{
    stop();
    m_run = run;
    m_study = std::move(study);
    advance();
}

void Scheduler::stop()
{
    if (!m_study)
        return;
    withdraw(m_run);
    m_pause.stop();
    m_study->cancel();
    publish();
    m_study.reset();
    emit m_engine.finished(m_run, true);
}

void Scheduler::ask(int question, Task task, Pool pool)
{
    worker(task.api, pool)
        .submit({question, std::move(task.request), [this, question](const Reply &reply) {
                     emit m_engine.answered(question, reply);
                 }});
}

void Scheduler::withdraw(int owner)
{
    for (const auto &[place, each] : m_workers)
        each->cancel(owner);
}

void Scheduler::advance()
{
    m_task = m_study->next();
    publish();
    if (!m_task) {
        m_study.reset();
        emit m_engine.finished(m_run, false);
        return;
    }
    submitWhenSafe();
}

void Scheduler::submitWhenSafe()
{
    const Clock::time_point begun = Clock::now();
    ResetPacer *pacer = m_task->resettable.empty() ? nullptr : &m_pacers[m_task->resettable];
    StudyProgress atStart = m_study->progress({}, {});
    if (pacer && pacer->pause(begun) > Milliseconds::zero())
        atStart.pause = pacer->pause(begun);
    emit m_engine.progressed(m_run, atStart);
    if (atStart.pause)
        return m_pause.start();

    const auto done = [this, begun, pacer](Reply reply) {
        if (pacer)
            pacer->record(reply, Clock::now());
        m_study->report(std::move(reply), Clock::now() - begun);
        advance();
    };
    const auto progressed = [this, begun, last = begun](const Progress &progress) mutable {
        // PoCL may compile at any enqueue, so each chunk starts with a moment of that stage.
        const bool betweenChunks =
            progress.stage == Stage::Build && (progress.pass > 0 || progress.fraction > 0);
        if (betweenChunks || Clock::now() - last < progressInterval)
            return;
        last = Clock::now();
        emit m_engine.progressed(m_run, m_study->progress(progress, last - begun));
    };
    worker(m_task->api).submit({m_run, std::move(m_task->request), done, progressed});
}

void Scheduler::publish()
{
    if (const std::vector<SeriesPoint> points = m_study->takeFinished(); !points.empty())
        emit m_engine.pointsFinished(m_run, points);
}

} // namespace kwb
