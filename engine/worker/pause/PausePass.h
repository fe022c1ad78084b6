#pragma once

#include "common/model/PausableKernel.h"
#include "worker/ptx/PtxModule.h"

// The pause pass adds a copy of a kernel whose threads can stop at a deadline and go on in the next
// launch. Each loop tests the time. A thread that is late saves its live registers and its local
// memory, and exits. A thread that then misses it at a barrier or a warp operation does the same,
// and the last thread of a block saves the shared memory. pause_state.h has the host's part.

namespace kwb {

/// What the pass needs to know about a launch.
struct PauseTarget {
    std::string symbol;
    std::int64_t groupSize = 1;
    std::int64_t dynamicSharedBytes = 0; ///< in CUDA
    /// In OpenCL, the size of each __local argument, by the index of its parameter.
    std::map<std::size_t, std::int64_t> sharedArguments;
    /// If set, the reason why the launch cannot pause, whatever its code is.
    std::string whyNot;

    bool operator==(const PauseTarget &) const = default;
};

/// Adds a pausable kernel to the module for each target that needs one and allows it. Its further
/// parameter, a pointer to the saved state, follows the user's own. Returns a result for each
/// target. If the module is to run in chunks, the chunk pass must come first.
std::vector<PausableKernel> runPausePass(PtxModule &module,
                                         const std::vector<PauseTarget> &targets);

/// The reason to give if the assembler or the driver refuses a pausable kernel.
std::string notAssembledReason(std::string_view error);

} // namespace kwb
