#pragma once

#include "worker/execution/LaunchQueue.h"
#include "worker/opencl/OpenCl.h"

namespace kwb {

/// Enqueues launches in the in-order command queue for which their kernels were built.
class OpenClLaunchQueue : public LaunchQueue
{
public:
    explicit OpenClLaunchQueue(cl::CommandQueue queue);

    void enqueue(Kernel &kernel, Marks marks) override;
    Milliseconds awaitEnd() override;

private:
    /// The first and the last launch of a timed interval.
    struct Interval {
        cl::Event first;
        cl::Event last;
    };

    cl::CommandQueue m_queue;
    bool m_deviceHasTimer;
    std::vector<Interval> m_intervals;
    Clock::time_point m_startedAt; ///< when the first interval was enqueued
};

} // namespace kwb
