#pragma once

#include "worker/execution/Backend.h"

namespace kwb {

/// Runs whole launches one after another, without the host waiting in between. That keeps a device
/// busy even if each launch takes only microseconds.
class LaunchQueue
{
public:
    /// Whether a timed interval starts just before a launch, and whether one ends just after it.
    struct Marks {
        bool startsInterval = false;
        bool endsInterval = false;
    };

    virtual ~LaunchQueue() = default;

    /// Enqueues the kernel's whole launch, with the arguments that the kernel has at this moment.
    virtual void enqueue(Kernel &kernel, Marks marks) = 0;
    /// Waits for everything that was enqueued, and returns the device time of the intervals.
    virtual Milliseconds awaitEnd() = 0;
};

} // namespace kwb
