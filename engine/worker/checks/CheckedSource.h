#pragma once

#include "common/syntax/SyntaxTree.h"
#include "worker/faults/FaultMessages.h"
#include "worker/faults/Operation.h"

#include <set>

// Rewrites OpenCL C so that a kernel looks for its own faults, on any device.
//
// Each value gets a companion, its taint (see FaultLog). Each pointer also gets the region that it
// came from, and its offset in that region. Private and local memory get a shadow: a word for every
// few bytes, which holds their taint, or says that they were never written. An access outside its
// region is logged and skipped.

namespace kwb {

/// A place in the source at which the checked kernel may log a fault.
struct SourceSite {
    enum class Kind { Access, InnerIndex, Lane, Pixel, Unset, Float, Integer, Shift, Domain };

    Kind kind = Kind::Access;
    Operation operation;
    /// The bytes of an Access, the length of the array or vector that is indexed, or the bits of a
    /// shifted value.
    std::int64_t size = 0;
    std::int64_t alignment = 1;
    bool writes = false;
    bool isInFirstRow = false; ///< the index may be meant to run through all rows, as in a[0][i]
    bool isConstant = false;   ///< all operands are constants
    SourceLocation place;
};

/// A variable or a kernel's parameter, whose memory the checks know.
struct SourceRegion {
    Region region; ///< for a parameter, only the name and the size of an element
    bool isLocal = false;
    int parameter = -1;
};

/// A program with checks in one of its kernels. After its own parameters, that kernel takes:
/// - a ulong2 for each pointer and image among them: the bytes of its region, and the pointer's
///   offset in it or, for local memory, the first word of its shadow;
/// - a ulong8 with the members of LaunchShape;
/// - a buffer with a DeviceState;
/// - if `usesLocalMemory`, the shadow of local memory.
struct CheckedSource {
    std::string code; ///< needs deviceRuntime() in front of it
    std::vector<SourceSite> sites;
    /// Region 0 stands for memory that belongs to no region, and region 1 for the null pointer.
    std::vector<SourceRegion> regions{2};
    std::int64_t privateGranule = 0; ///< the bytes for which one word of the shadow stands
    std::int64_t localGranule = 0;
    std::int64_t localWords = 0; ///< the shadow of the kernel's own __local variables
    bool usesLocalMemory = false;
    bool storesPointers = false;  ///< some pointer is kept in a private array or struct
    bool locatesPointers = false; ///< the region of some pointer is found by its address
    bool hasGlobalVariables = false;
    std::set<std::string> remarks; ///< sentences on what the checks miss in this kernel
};

/// Inserts the checks into a kernel, and into the functions that it calls. The tree's macros must
/// be expanded. Throws SourceDeclined.
CheckedSource withChecks(const SyntaxTree &tree, const std::string &kernel);

} // namespace kwb
