#pragma once

#include "worker/nvrtc/CudaCompiler.h"
#include "worker/ptx/CheckPass.h"
#include "worker/ptx/TrailPass.h"

namespace kwb {

/// A kernel that is built to find its own faults on the GPU. Its PTX is rewritten twice:
/// runCheckPass() inserts run-time checks, such as for bounds and NaNs, and runChunkPass() lets a
/// launch run in parts (chunks). Building needs no driver.
struct CheckedBuild {
    InsertedChecks code; ///< describes each inserted check, so that the host can read its reports
    CompiledKernel kernel;
    std::string cubin;        ///< the machine code
    bool isOptimised = false; ///< see CheckRequest, which also explains `tracesConstants`
    bool isFromTriton = false;
    std::vector<TrailPoint> trailPoints; ///< empty unless the build is from withTrail()
    /// The PTX of the kernel and of the checks' runtime, and what was asked of the check pass.
    std::string ptx;
    std::string runtimePtx;
    CheckRequest request;

    /// Builds the kernel of `launch`. `architecture` is 90 for sm_90. With `looksForHang`, loops
    /// read the clock in every iteration, to find one that hangs. Throws WorkError if the kernel
    /// does not compile, or if the checks cannot be inserted safely.
    static CheckedBuild of(const SourceFiles &sources, const LaunchPlan &launch, bool looksForHang,
                           int architecture, bool tracesConstants = false);
    /// A build of the same source with optimisation, which joins neighbouring accesses as the plain
    /// build does.
    CheckedBuild withOptimisation(const SourceFiles &sources, const LaunchPlan &launch,
                                  int architecture) const;
    /// The same build, which also records the values of one thread (see TrailPass.h).
    CheckedBuild withTrail(const SourceFiles &sources, const LaunchPlan &launch,
                           int architecture) const;
};

/// Compiles CheckRuntime.cu and its companions, whose functions the inserted checks call.
std::string checkRuntimePtx(int architecture);

} // namespace kwb
