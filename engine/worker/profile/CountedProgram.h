#pragma once

#include "worker/execution/Backend.h"
#include "worker/profile/CodeMap.h"

namespace kwb {

/// A program that was rewritten to count what its kernels do. The context that made it, and the
/// launches that it was made for, must outlive it.
class CountedProgram
{
public:
    virtual ~CountedProgram() = default;

    virtual const CodeMap &code() const = 0;
    /// A kernel for each launch, which takes the original kernel's arguments, and counts in that
    /// launch's buffer (see CounterLayout).
    virtual std::vector<std::unique_ptr<Kernel>> kernels(std::span<DeviceBuffer *const> counters,
                                                         bool chunked) = 0;
};

} // namespace kwb
