#pragma once

#include "common/protocol/Messages.h"

#include <functional>

namespace kwb {

/// A request for a worker, with the callbacks that take its answer and its progress.
struct Job {
    int ownerId = 0; ///< the id of the run or single request, by which the job can be cancelled
    Api api = Api::OpenCl;
    Pool pool = Pool::Main;
    Request request;
    /// Gets the answer, and the time that the worker took, without any time in queues or in
    /// transit.
    std::function<void(Reply, Milliseconds)> done;
    std::function<void(const Progress &)> progressed;
};

/// Receives what kernels and drivers print.
using Printer = std::function<void(const std::string &)>;

/// Runs jobs on one machine, local or remote, with a worker process for each API and pool. Separate
/// pools let short requests run beside a long measurement. Each job is answered exactly once, and
/// never before submit() has returned.
class WorkerHost
{
public:
    virtual ~WorkerHost() = default;

    virtual void submit(Job job) = 0;
    /// Drops the owner's jobs without an answer, and kills any worker that is running one of them.
    virtual void cancel(int ownerId) = 0;
    /// Frees what no job is using: an idle worker's device, or a cluster's allocation.
    virtual void release() = 0;
    /// Whether the host's jobs are waiting for a connection, or in a cluster's queue.
    virtual bool isWaiting() const { return false; }
};

} // namespace kwb
