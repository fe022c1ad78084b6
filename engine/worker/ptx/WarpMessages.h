#pragma once

#include "worker/faults/FaultLog.h"
#include "worker/ptx/CheckState.h"

#include <array>

namespace kwb {

/// Describes a fault in a call to a warp-level function. `details` are those that WarpRuntime.cu
/// records for the fault.
FaultMessage warpFault(const std::string &function, WarpFault fault,
                       const std::array<U64, 3> &details);

} // namespace kwb
