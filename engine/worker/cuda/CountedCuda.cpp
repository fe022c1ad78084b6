#include "worker/cuda/CountedCuda.h"

#include "worker/cuda/CudaKernel.h"
#include "worker/nvrtc/CountedBuild.h"

namespace kwb {
namespace {

/// A kernel whose last argument is always the buffer of counters.
class CountingCudaKernel : public CudaKernel
{
public:
    using CudaKernel::CudaKernel;

    void setCounters(DeviceBuffer *counters) { m_counters = counters; }
    void setArguments(const std::vector<BoundArgument> &arguments) override
    {
        std::vector<BoundArgument> all = arguments;
        all.emplace_back(m_counters);
        CudaKernel::setArguments(all);
    }

private:
    DeviceBuffer *m_counters = nullptr;
};

class CountedCudaProgram : public CountedProgram
{
public:
    CountedCudaProgram(const Device &device, std::span<const LaunchPlan> launches,
                       CountedBuild build)
        : m_device(device), m_launches(launches), m_build(std::move(build))
    {}

    const CodeMap &code() const override { return m_build.code; }

    /// Loads the module anew, so that its variables have their initial values.
    std::vector<std::unique_ptr<Kernel>> kernels(std::span<DeviceBuffer *const> counters,
                                                 bool /*chunked*/) override
    {
        const auto module = std::make_shared<LoadedModule>(
            LoadedModule{loadModule(m_build.cubin), m_build.kernels, true});
        if (m_build.usesConstant)
            module->chunkConstant = globalAddress(module->handle, chunkConstantName);
        std::vector<std::unique_ptr<Kernel>> kernels;
        for (const LaunchPlan &launch : m_launches) {
            const auto compiled = std::ranges::find(
                module->kernels, launch.kernel, [](auto &each) { return each.signature.kernel; });
            auto kernel = std::make_unique<CountingCudaKernel>(m_device, module, *compiled, launch);
            kernel->setCounters(counters[kernels.size()]);
            kernels.push_back(std::move(kernel));
        }
        return kernels;
    }

private:
    const Device &m_device;
    std::span<const LaunchPlan> m_launches;
    CountedBuild m_build;
};

} // namespace

std::shared_ptr<CountedProgram> countedCudaProgram(const Device &device, const Program &program,
                                                   std::span<const LaunchPlan> launches,
                                                   bool asWritten)
{
    if (asWritten && program.isBinary())
        return {};
    return std::make_shared<CountedCudaProgram>(
        device, launches,
        CountedBuild::of(program, launches, architectureFor(device.computeCapability), asWritten));
}

} // namespace kwb
