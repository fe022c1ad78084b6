#pragma once

#include "control/scheduler/EngineConfig.h"
#include "control/studies/Study.h"

#include <QObject>
#include <QThread>

#include <memory>

namespace kwb {

class Scheduler;

/// The way in to the engine thread. Each call posts its work and returns; answers come as queued
/// signals that carry values. Destroying the engine ends all its workers.
class Engine : public QObject
{
    Q_OBJECT

public:
    explicit Engine(EngineConfig config);
    ~Engine() override;

    /// Gives the number that its answer carries, by which it can be withdrawn.
    int discover(Machine machine = {}, std::vector<Api> apis = {Api::OpenCl, Api::Cuda});
    /// Gives the number that the run's signals carry.
    int start(std::shared_ptr<Study> study);
    void stop();

    /// A single request, outside any study. Gives the number that its answer carries.
    int ask(Task task, Pool pool);
    /// Ends the request's work. It gets no answer, unless one is already on its way.
    void withdraw(int question);
    /// Hangs up on the machine, unless it still has work.
    void leave(Machine machine);

signals:
    void discovered(int question, const kwb::Inventory &inventory);
    /// Each second while a connection is made or a job is queued, and no worker is busy.
    void waiting(const kwb::Machine &machine, const QString &text);
    void progressed(int run, const kwb::StudyProgress &progress);
    void pointsFinished(int run, const std::vector<kwb::SeriesPoint> &points);
    void finished(int run, bool stopped);
    void answered(int question, const kwb::Reply &reply);
    /// Kernel printf, and whatever else a driver prints.
    void printed(const QByteArray &text);

private:
    QThread m_thread;
    Scheduler *m_scheduler;
    int m_lastNumber = 0;
};

} // namespace kwb
