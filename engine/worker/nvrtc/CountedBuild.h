#pragma once

#include "worker/nvrtc/CudaCompiler.h"
#include "worker/profile/CodeMap.h"

#include <span>

namespace kwb {

/// The machine code of kernels that count what they do, for a profile. It has been through the
/// chunk pass too. Making it needs no driver.
struct CountedBuild {
    std::string cubin;
    std::vector<CompiledKernel> kernels;
    CodeMap code;
    bool usesConstant = false; ///< see runChunkPass()

    /// Source is optimised as usual, or with `asWritten` not at all, and only its lines are then
    /// counted. Throws WorkError.
    static CountedBuild of(const Program &program, std::span<const LaunchPlan> launches,
                           int architecture, bool asWritten);
};

} // namespace kwb
