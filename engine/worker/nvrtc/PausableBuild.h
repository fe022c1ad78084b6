#pragma once

#include "worker/nvrtc/CudaBinary.h"
#include "worker/pause/PausePass.h"

namespace kwb {

PauseTarget pauseTargetOf(const LaunchPlan &launch, const CompiledKernel &kernel);

/// Runs the chunk pass and the pause pass, without assembling the result.
std::vector<PausableKernel> rewriteForPauses(const CompiledPtx &compiled,
                                             const std::vector<PauseTarget> &targets);

/// The machine code of a module that can run in chunks, with the pausable kernels that were added.
struct PausableBuild {
    std::vector<PausableKernel> kernels; ///< for each target
    std::optional<MachineCode> code;     ///< empty if no kernel pauses

    static PausableBuild of(const CompiledPtx &compiled, const std::vector<PauseTarget> &targets);
};

} // namespace kwb
