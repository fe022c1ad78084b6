#pragma once

#include "control/scheduler/BlobExchange.h"
#include "control/scheduler/Connection.h"
#include "control/scheduler/WorkerHost.h"

#include <map>

namespace kwb {

/// Runs jobs on another machine, through the program kwb-relay there. The relay replaces a worker
/// that dies, so a crash needs no new connection and no second wait in a cluster's queue. If the
/// connection is lost, all unanswered jobs fail, and the next job makes a new connection.
class RemoteHost : public QObject, public WorkerHost
{
public:
    RemoteHost(Machine machine, const EngineConfig &config, Printer printer,
               std::function<void(const std::string &)> waiting);

    void submit(Job job) override;
    void cancel(int ownerId) override;
    void release() override;
    bool isWaiting() const override { return !m_jobs.empty() && !m_connection.isOpen(); }

private:
    void handleEvent(RelayEvent event);
    /// Fetches the blobs of a job's last reply, and then finishes the job.
    void fetchAndFinish(RelayReply reply);
    void finishJob(Job job, Reply reply, Milliseconds wallTime);
    void failAllJobs(const Finding &why);

    Machine m_machine;
    Printer m_printer;
    std::map<int, Job> m_jobs; ///< unanswered, by the id that the relay knows them by
    int m_lastJobId = 0;
    /// The devices that this connection leads to. They are listed anew for each connection, because
    /// a cluster may choose another node.
    std::map<Api, DeviceList> m_devices;
    QTimer m_idleTimer; ///< closes a connection that has had no work for a while
    BlobExchange m_exchange;
    Connection m_connection;
};

} // namespace kwb
