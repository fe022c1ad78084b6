#pragma once

#include "worker/cuda/CudaDriver.h"
#include "worker/execution/LaunchQueue.h"

namespace kwb {

/// Enqueues launches in one stream.
class CudaLaunchQueue : public LaunchQueue
{
public:
    void enqueue(Kernel &kernel, Marks marks) override;
    Milliseconds awaitEnd() override;

private:
    void recordNextEvent();

    CudaStream m_stream = createStream();
    /// The start and the end of each timed interval, in turn. The events are used again and again.
    std::vector<CudaEvent> m_events;
    std::size_t m_eventsInUse = 0;
};

} // namespace kwb
