#pragma once

#include "worker/faults/Operation.h"

namespace kwb {

/// A place in a kernel where runCheckPass() has inserted a run-time check into the PTX. The GPU
/// reports a fault by the number of its site, and CheckReader looks the rest up here.
struct CheckSite {
    enum class Kind {
        Float,
        Integer,
        Access,
        Undefined, ///< the use of a register that may not have been written
        Poison,    ///< a load from memory that may not have been written
        Loop,
        Surface, ///< a read or a write of a CUDA surface
        /// An operation in optimised code that may make a NaN or an infinity. The site's first
        /// record counts how often such a value was stored to global memory.
        Origin,
        // The remaining kinds are not checks. They record synchronisation, which the host needs to
        // find races. Barrier to Fence are ordered from the strongest synchronisation to the
        // weakest.
        Barrier,
        PartialBarrier, ///< a barrier that only some of a block's threads need to reach
        WarpBarrier,
        Fence,
        Signal ///< synchronisation through memory, such as an acquire or a release
    };

    Kind kind = Kind::Float;
    SourceLocation place;
    /// The bit that marks the values computed from a fault here. The fault is reported only if the
    /// kernel uses such a value. If this is 0, the fault is always reported.
    Taint taint = 0;
    Operation operation; ///< for Float, Integer and Origin

    // For Access and Surface; `size` is for Poison too.
    int size = 0;
    bool writes = false;
    bool isAtomic = false;
    bool isVolatile = false;

    /// For Loop: a key by which an outer loop sorts before the loops inside it. The first part
    /// numbers the function, callers before callees. The second is minus the loop's length.
    std::pair<int, int> nesting;
    unsigned constantOperands =
        0; ///< for Origin: a bit for each operand that is a NaN or infinite constant
};

/// What the host must know about the checks in a kernel to run it and read its reports.
struct InsertedChecks {
    std::vector<CheckSite> sites;
    /// The source names of the variables whose bounds are checked. In CheckState::regions, these
    /// variables come after the kernel's parameters, in this order.
    std::vector<std::string> variables;
    bool hasOtherMemory = false; ///< see CheckState::hasOtherMemory
};

} // namespace kwb
