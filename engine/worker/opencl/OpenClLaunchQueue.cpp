#include "worker/opencl/OpenClLaunchQueue.h"

#include "worker/opencl/OpenClKernel.h"

#include <utility>

namespace kwb {

OpenClLaunchQueue::OpenClLaunchQueue(cl::CommandQueue queue)
    : m_queue(std::move(queue)),
      m_deviceHasTimer(
          m_queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_PROFILING_TIMER_RESOLUTION>() != 0)
{}

void OpenClLaunchQueue::enqueue(Kernel &kernel, Marks marks)
{
    if (m_intervals.empty())
        m_startedAt = Clock::now();
    // An event costs about as much as a short launch, so only the ends of an interval get one.
    cl::Event event;
    static_cast<OpenClKernel &>(kernel).enqueueWhole(
        marks.startsInterval || marks.endsInterval ? &event : nullptr);
    if (marks.startsInterval)
        m_intervals.push_back({event, event});
    else if (marks.endsInterval)
        m_intervals.back().last = event;
    if (marks.startsInterval && m_intervals.size() == 1)
        guarded([&] { m_queue.flush(); });
}

Milliseconds OpenClLaunchQueue::awaitEnd()
{
    const std::vector<Interval> intervals = std::exchange(m_intervals, {});
    return guarded(
        [&] {
            m_queue.finish();
            std::chrono::nanoseconds total{};
            for (const auto &[first, last] : intervals) {
                // The wait may succeed although a kernel was aborted.
                if (const cl_int state = last.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
                    state < 0)
                    throw explain(state, "A launch", Activity::Running);
                total +=
                    std::chrono::nanoseconds(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                             first.getProfilingInfo<CL_PROFILING_COMMAND_START>());
            }
            return m_deviceHasTimer ? Milliseconds(total)
                                    : Milliseconds(Clock::now() - m_startedAt);
        },
        Activity::Running);
}

} // namespace kwb
