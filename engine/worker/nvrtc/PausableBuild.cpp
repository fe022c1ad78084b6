#include "worker/nvrtc/PausableBuild.h"

#include "worker/execution/WorkError.h"

namespace kwb {

PauseTarget pauseTargetOf(const LaunchPlan &launch, const CompiledKernel &kernel)
{
    PauseTarget target{kernel.loweredName, volume(launch.local), launch.sharedBytes};
    if (kernel.coupling == Coupling::GridSync || launch.cooperative)
        target.whyNot = "synchronises the whole grid";
    else if (kernel.coupling != Coupling::None || launch.cluster)
        target.whyNot = "uses thread block clusters";
    return target;
}

std::vector<PausableKernel> rewriteForPauses(const CompiledPtx &compiled,
                                             const std::vector<PauseTarget> &targets)
{
    PtxModule module = parsePtx(compiled.ptx);
    runChunkPass(module);
    return runPausePass(module, targets);
}

PausableBuild PausableBuild::of(const CompiledPtx &compiled,
                                const std::vector<PauseTarget> &targets)
{
    // The pass counts on valid PTX, which a binary need not have.
    if (const std::string whyNot = compiled.binary ? machineCodeOf(compiled, true).whyWhole : "";
        !whyNot.empty())
        return {std::vector(targets.size(), PausableKernel{.whyNot = whyNot})};
    PausableBuild build{rewriteForPauses(compiled, targets)};
    const auto pausing = std::ranges::find_if(build.kernels, &PausableKernel::pauses);
    if (pausing == build.kernels.end())
        return build;
    try {
        build.code = {assemble(pausing->ptx, compiled.accepted,
                               compiled.binary ? compiled.binary->architecture : 0),
                      true, pausing->ptx.find(chunkConstantName) != std::string::npos};
    } catch (const WorkError &error) {
        for (PausableKernel &kernel : build.kernels) {
            if (kernel.pauses())
                kernel = {.whyNot = notAssembledReason(error.what())};
        }
    }
    return build;
}

} // namespace kwb
