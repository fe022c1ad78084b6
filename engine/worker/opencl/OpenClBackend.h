#pragma once

#include "worker/execution/Backend.h"

namespace kwb {

/// Runs kernels through OpenCL, and diagnoses them in the Oclgrind simulator.
class OpenClBackend : public Backend
{
public:
    /// Lists the devices of every platform that the ICD loader finds, numbered in the loader's
    /// order. A device that cannot build and run OpenCL 1.2 programs is listed as unusable.
    DeviceList devices() override;
    std::unique_ptr<Context> open(const Device &device) override;
    void bypassCompilerCache() override;
    /// Replays the request's launch in Oclgrind, with our plugin checking each instruction. The
    /// process must not have called OpenCL before, and sees no device but Oclgrind afterwards.
    Diagnosis examine(Monitor &monitor, const Diagnose &request) override;
};

/// Builds a launch's kernel from a program whose macros are expanded, in a context that an
/// OpenClBackend has opened. The kernel has the parameters of `signature`, and after them others,
/// which get the `furtherArguments` for good. Unlike Context::build(), this compiles only once.
std::unique_ptr<Kernel> buildRewritten(Context &context, const Program &program,
                                       const LaunchPlan &launch, const Signature &signature,
                                       bool chunkable,
                                       const std::vector<BoundArgument> &furtherArguments);

} // namespace kwb
