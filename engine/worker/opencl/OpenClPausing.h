#pragma once

#include "common/model/Signature.h"
#include "worker/opencl/OpenClCompiler.h"
#include "worker/pause/PausePass.h"

// NVIDIA's OpenCL gives a program's PTX as its binary, and builds a program from any PTX. So its
// kernels can take the pause pass.

namespace kwb {

bool givesPtx(const Device &device);
/// The PTX of a program that was built for a device that givesPtx().
std::string ptxOf(const cl::Program &program);

/// What is needed to make a launch's kernel pausable.
class OpenClPausing
{
public:
    /// `kernel` is built for the launch. It can run in chunks if `isChunkable` is set.
    OpenClPausing(const Device &device, const cl::Kernel &kernel, const Signature &signature,
                  const LaunchPlan &launch, bool isChunkable);

    /// The result of build(), or else of running the pass now. Calls no driver.
    PausableKernel pausable() const;
    /// Returns the pausable kernel, unless the kernel needs no pauses or is declined.
    std::optional<cl::Kernel> build(OpenClCompiler &compiler, const Program &program);

private:
    std::string m_ptx;
    PauseTarget m_target;
    std::optional<PausableKernel> m_built;
};

} // namespace kwb
