#pragma once

#include "common/model/Signature.h"
#include "worker/faults/SourceFiles.h"
#include "worker/ptx/CheckSite.h"

// The check pass puts run-time checks into the PTX of a debug (-G) build. Such a build has two
// advantages. Math functions are not inlined, so their results can be checked without checking
// their insides. And the compiler does not move arithmetic ahead of the conditions that guard it in
// the source.
//
// The PTX of a binary is usually optimised, and gets fewer checks: see OriginChecks.cpp.
//
// Checks.h lists the checks. They call the functions of CheckRuntime.cu, which record faults for
// CheckReader.

namespace kwb {

struct PtxModule;
class TrailWriter;

/// Says which kernel of a module is to be checked, and how.
struct CheckRequest {
    std::string kernel; ///< the mangled name
    Signature signature;
    bool looksForHang = false;    ///< read the clock in every iteration, to find a loop that hangs
    bool isOptimised = false;     ///< the PTX is a binary's, and is no debug build
    bool tracesConstants = false; ///< in optimised code, NaN and infinite constants are faults too
    /// The code is Triton's, whose use of shared memory and of shuffles is not the user's doing.
    bool isFromTriton = false;
    TrailWriter *trail = nullptr; ///< if set, it adds the code that records one thread's values
};

/// Instruments the kernel and the user's functions that it may call, and adds `runtime`, the PTX of
/// CheckRuntime.cu, to the module. Throws PassDeclined if that code has an unknown instruction.
InsertedChecks runCheckPass(PtxModule &module, const PtxModule &runtime,
                            const CheckRequest &request, const SourceFiles &sources);
/// Removes the functions that the kernel has no way to reach, so that the assembler has less to do.
void removeUnusedFunctions(PtxModule &module, const std::string &kernel);

} // namespace kwb
