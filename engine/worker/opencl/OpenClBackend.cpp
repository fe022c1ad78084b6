#include "worker/opencl/OpenClBackend.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/diagnosis/SourceChecker.h"
#include "worker/opencl/AddressableMemory.h"
#include "worker/opencl/CheckedLaunch.h"
#include "worker/opencl/ChunkPrelude.h"
#include "worker/opencl/CountedOpenCl.h"
#include "worker/opencl/DriverProbe.h"
#include "worker/opencl/OpenClBuffer.h"
#include "worker/opencl/OpenClCompiler.h"
#include "worker/opencl/OpenClImage.h"
#include "worker/opencl/OpenClKernel.h"
#include "worker/opencl/OpenClLaunchQueue.h"
#include "worker/opencl/OpenClVariables.h"
#include "worker/opencl/PartialGroups.h"

#include <QByteArray>

#include <algorithm>

namespace kwb {
namespace {

/// An open OpenCL device, with its command queue and its cache of built programs.
class OpenClContext : public Context, public SourceChecker
{
public:
    OpenClContext(Device device, const cl::Device &handle)
        : m_device(std::move(device)), m_context(handle),
          m_queue(m_context, handle, CL_QUEUE_PROFILING_ENABLE), m_compiler(m_queue),
          m_driverProbe(m_device, m_compiler), m_variables(m_queue, m_compiler)
    {}

    const Device &device() const override { return m_device; }

    std::unique_ptr<DeviceBuffer> allocate(std::int64_t bytes) override
    {
        const bool onHost = m_device.type == DeviceType::Cpu;
        return guarded([&] { return std::make_unique<OpenClBuffer>(m_queue, bytes, onHost); },
                       Activity::Allocating);
    }

    std::unique_ptr<DeviceBuffer> allocateImage(const BufferPlan &plan) override
    {
        return guarded([&] { return std::make_unique<OpenClImage>(m_queue, plan); },
                       Activity::Allocating);
    }

    std::unique_ptr<DeviceBuffer> allocateAddressable(std::int64_t bytes) override
    {
        return guarded([&] { return allocateInPlace(m_device, m_queue, m_compiler, bytes); },
                       Activity::Allocating);
    }

    Signature describe(const Program &given, const std::string &kernel) override
    {
        // The program is built with the macros that let a launch run in parts (chunks), so that a
        // later run finds this build in the cache.
        return guarded([&] {
            if (given.isBinary() && kernel.empty())
                return Signature{joined(m_compiler.kernelNames(given, {}), ";")};
            const auto analysis = m_variables.analyse(given);
            const Program &program = analysis->program;
            const Wrapping probe = probeWrapping({}, OffsetUnit::WorkItems);
            const Wrapping wrapping = chunkWrapping(program, probe, probe).value_or(Wrapping());
            Signature signature =
                m_compiler.signature(program, m_compiler.kernel(program, wrapping, kernel));
            signature.variables = analysis->usedBy(signature.kernel);
            return signature;
        });
    }

    std::vector<std::unique_ptr<Kernel>>
    build(const Program &given, std::span<const LaunchPlan> launches, bool chunked) override
    {
        return guarded([&] {
            const auto analysis = m_variables.analyse(given);
            const Program &program = analysis->program;
            std::vector<std::unique_ptr<Kernel>> kernels;
            for (const LaunchPlan &launch : launches) {
                const OffsetUnit unit = offsetUnit(launch, m_device);
                checkPartialGroups(launch, program, m_queue.getInfo<CL_QUEUE_DEVICE>());
                // Some drivers report a large offset wrongly, which the prelude corrects.
                const std::optional<Wrapping> wrapping =
                    chunked || program.isBinary() || launch.hasOffset()
                        ? chunkWrapping(program, probeWrapping(launch, unit),
                                        {chunkPrelude(launch, unit)})
                        : Wrapping();
                const cl::Kernel kernel =
                    m_compiler.kernel(program, wrapping.value_or(Wrapping()), launch.kernel);
                kernels.push_back(std::make_unique<OpenClKernel>(
                    m_device, m_driverProbe, m_queue, kernel, m_compiler.signature(program, kernel),
                    launch, wrapping.has_value(), program.form));
                static_cast<OpenClKernel &>(*kernels.back()).setVariables(analysis);
            }
            return kernels;
        });
    }

    std::shared_ptr<CountedProgram> buildCounted(const Program &program,
                                                 std::span<const LaunchPlan> launches,
                                                 bool /*asWritten*/) override
    {
        return countedOpenClProgram(*this, program, launches);
    }

    std::vector<std::unique_ptr<Kernel>>
    buildPausable(const Program &program, std::span<const LaunchPlan> launches) override
    {
        std::vector<std::unique_ptr<Kernel>> kernels = build(program, launches, true);
        for (const std::unique_ptr<Kernel> &kernel : kernels)
            guarded(
                [&] { static_cast<OpenClKernel &>(*kernel).makePausable(m_compiler, program); });
        return kernels;
    }

    std::unique_ptr<LaunchQueue> createLaunchQueue() override
    {
        return guarded([&] { return std::make_unique<OpenClLaunchQueue>(m_queue); });
    }

    BuildRecipe describeBuild(const Program &program, std::span<const LaunchPlan> launches) override
    {
        return guarded([&] {
            BuildRecipe recipe{program.isBinary() ? program
                                                  : withPreprocessorOptionsAsText(
                                                        m_variables.analyse(program)->program)};
            for (const LaunchPlan &launch : launches) {
                const OffsetUnit unit = offsetUnit(launch, m_device);
                const bool chunkable =
                    chunkWrapping(program, probeWrapping(launch, unit), {}).has_value();
                // The recipe is for an exported stand-alone program. Its prelude (the macros for
                // running in chunks) always holds the launch's sizes, in case the user edits the
                // kernel to ask for them.
                recipe.launches.push_back({describe(program, launch.kernel),
                                           chunkable ? chunkPrelude(launch, unit) : "",
                                           unit == OffsetUnit::Groups});
            }
            if (givesPtx(m_device))
                recipe.ptx = ptxOf(m_compiler.build(program, {}));
            return recipe;
        });
    }

    std::vector<Finding> driverFaults(Status status) override
    {
        return guarded([&] { return m_driverProbe.notes(status); });
    }

    Diagnosis checkSource(Monitor &monitor, const Diagnose &request) override
    {
        return checkOnDevice(*this, monitor, request);
    }

    std::unique_ptr<Kernel> buildRewritten(const Program &given, const LaunchPlan &launch,
                                           const Signature &signature, bool chunkable,
                                           const std::vector<BoundArgument> &furtherArguments)
    {
        const auto analysis = m_variables.analyse(given);
        const Wrapping wrapping{
            chunkable ? preludeForExpanded(given.text, launch, offsetUnit(launch, m_device)) : ""};
        auto kernel = std::make_unique<OpenClKernel>(
            m_device, m_driverProbe, m_queue,
            m_compiler.kernel(analysis->program, wrapping, launch.kernel), signature, launch,
            chunkable, given.form);
        kernel->setVariables(analysis);
        kernel->setArgumentsFrom(signature.parameters.size(), furtherArguments);
        return kernel;
    }

private:
    /// Returns the source text to put around the program so that it can run in chunks. That is
    /// `withSizes` if the program asks for the size of the launch, and otherwise `probe`, which
    /// suits every size. Returns nothing if the program cannot run in chunks.
    std::optional<Wrapping> chunkWrapping(const Program &program, const Wrapping &probe,
                                          const Wrapping &withSizes)
    {
        if (program.isBinary())
            return std::nullopt;
        try {
            const std::vector<std::string> names = m_compiler.kernelNames(program, probe);
            if (!contains(names, redefinitionMarker))
                return contains(names, sizeMarker) ? withSizes : probe;
        } catch (const WorkError &) {
            // A build without the prelude throws the program's own error. If that build succeeds,
            // the prelude clashed with the program, which may define get_global_linear_id itself.
            m_compiler.build(program, {});
        }
        return std::nullopt;
    }

    Device m_device;
    cl::Context m_context; ///< Intel's runtime does not let a queue keep its context alive
    cl::CommandQueue m_queue;
    OpenClCompiler m_compiler;
    DriverProbe m_driverProbe;
    OpenClVariables m_variables;
};

} // namespace

std::unique_ptr<Kernel> buildRewritten(Context &context, const Program &program,
                                       const LaunchPlan &launch, const Signature &signature,
                                       bool chunkable,
                                       const std::vector<BoundArgument> &furtherArguments)
{
    return guarded([&] {
        return static_cast<OpenClContext &>(context).buildRewritten(program, launch, signature,
                                                                    chunkable, furtherArguments);
    });
}

void OpenClBackend::bypassCompilerCache()
{
    qputenv("POCL_KERNEL_CACHE", "0");
    qputenv("MESA_SHADER_CACHE_DISABLE", "true");
    qputenv("CUDA_CACHE_DISABLE", "1"); // NVIDIA's OpenCL obeys this variable too.
}

std::unique_ptr<Context> OpenClBackend::open(const Device &device)
{
    return guarded([&] { return std::make_unique<OpenClContext>(device, openClHandle(device)); });
}

} // namespace kwb
