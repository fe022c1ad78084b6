#pragma once

#include "worker/faults/Operation.h"
#include "worker/ptx/CheckState.h"

#include <set>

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
        Shift,
        Sum,  ///< an addition to a running sum
        Warp, ///< a function that takes a mask of lanes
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
    Operation operation; ///< for Float, Integer, Origin and Shift; a Warp site has only a name

    // For Access and Surface; `size` is for Poison too.
    int size = 0;
    bool writes = false;
    bool isAtomic = false;
    bool isVolatile = false; ///< a Loop with this flag only waits for memory to change

    /// For Loop: a key by which an outer loop sorts before the loops inside it. The first part
    /// numbers the function, callers before callees. The second is minus the loop's length.
    std::pair<int, int> nesting;
    unsigned constantOperands =
        0; ///< for Origin: a bit for each operand that is a NaN or infinite constant
    U32 region = anyRegion; ///< for Access
    std::size_t sum = 0;    ///< for Sum: the same number at all sites that add to one variable
    /// For a Shift whose result is widened to 64 bits: the lowest count for which that is too late.
    int widenedFrom = 64;
};

/// A variable whose bounds are checked.
struct CheckedVariable {
    std::string name;       ///< in the source
    std::string space;      ///< "shared", "global" or "const"
    std::int64_t bytes = 0; ///< 0 for dynamic shared memory
};

/// The name of an array of 64-bit words in constant memory, which the host fills for the quick
/// tests of bounds. The first is 1 unless the CheckPurpose is Faults. Then follow the addresses of
/// the start and the end of each kernel parameter's buffer.
inline constexpr const char *boundsTableName = "kwb_bounds";

/// What the host must know about the checks in a kernel to run it and read its reports.
struct InsertedChecks {
    std::vector<CheckSite> sites;
    /// In CheckState::regions, these come after the kernel's parameters, in this order.
    std::vector<CheckedVariable> variables;
    bool hasOtherMemory = false; ///< see CheckState::hasOtherMemory
    /// The kernel's accesses that no check sees, in words such as "asynchronous copies".
    std::set<std::string> uncheckedAccesses;
    bool losesOrigins = false; ///< optimised code moves floats in a way that is not traced
};

} // namespace kwb
