#include "worker/cuda/CudaLaunchQueue.h"

#include "worker/cuda/CudaKernel.h"

#include <utility>

namespace kwb {
namespace {

constexpr std::string_view queuedLaunch = "A launch";

} // namespace

void CudaLaunchQueue::recordNextEvent()
{
    if (m_eventsInUse == m_events.size())
        m_events.push_back(createEvent());
    check(cuEventRecord(m_events[m_eventsInUse++].get(), m_stream.get()), queuedLaunch);
}

void CudaLaunchQueue::enqueue(Kernel &kernel, Marks marks)
{
    if (marks.startsInterval)
        recordNextEvent();
    static_cast<CudaKernel &>(kernel).enqueueWhole(m_stream.get());
    if (marks.endsInterval)
        recordNextEvent();
}

Milliseconds CudaLaunchQueue::awaitEnd()
{
    recordNextEvent(); // An untimed launch may follow the last interval.
    const std::size_t last = std::exchange(m_eventsInUse, 0) - 1;
    check(cuEventSynchronize(m_events[last].get()), queuedLaunch);
    Milliseconds total{};
    for (std::size_t i = 0; i < last; i += 2) {
        float elapsed = 0;
        check(cuEventElapsedTime(&elapsed, m_events[i].get(), m_events[i + 1].get()), queuedLaunch);
        total += Milliseconds(elapsed);
    }
    return total;
}

} // namespace kwb
