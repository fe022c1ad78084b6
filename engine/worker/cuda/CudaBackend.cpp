#include "worker/cuda/CudaBackend.h"

#include "common/data/Blobs.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/platform/System.h"
#include "worker/cuda/CheckedReplay.h"
#include "worker/cuda/CountedCuda.h"
#include "worker/cuda/CudaImage.h"
#include "worker/cuda/CudaKernel.h"
#include "worker/cuda/CudaLaunchQueue.h"
#include "worker/cuda/Sanitizer.h"
#include "worker/execution/RecentCache.h"
#include "worker/execution/WorkError.h"
#include "worker/nvrtc/CudaBinary.h"
#include "worker/nvrtc/PausableBuild.h"
#include "worker/nvrtc/SourcePrelude.h"

#include <QByteArray>
#include <fmt/core.h>

#include <future>

namespace kwb {
namespace {

constexpr std::string_view queryingGpu = "Querying the GPU";

std::vector<std::string> kernelNames(std::span<const LaunchPlan> launches)
{
    std::vector<std::string> names;
    for (const LaunchPlan &launch : launches)
        names.push_back(launch.kernel);
    return names;
}

/// The kernel of a launch in a CompiledPtx or a LoadedModule.
const CompiledKernel &kernelIn(const auto &module, const LaunchPlan &launch)
{
    return *std::ranges::find(module.kernels, launch.kernel,
                              [](const CompiledKernel &each) { return each.signature.kernel; });
}

bool isSplittable(const LaunchPlan &launch, const CompiledKernel &kernel)
{
    return kernel.coupling == Coupling::None && !launch.cooperative && !launch.cluster;
}

CUdevice handleOf(int index)
{
    CUdevice handle = 0;
    check(cuDeviceGet(&handle, index), queryingGpu);
    return handle;
}

Device describeDevice(int index, int driverVersion)
{
    const CUdevice handle = handleOf(index);
    std::array<char, 256> name{};
    check(cuDeviceGetName(name.data(), name.size(), handle), queryingGpu);
    std::size_t memory = 0;
    check(cuDeviceTotalMem(&memory, handle), queryingGpu);
    const auto get = [&](CUdevice_attribute which) {
        int value = 0;
        check(cuDeviceGetAttribute(&value, which, handle), queryingGpu);
        return value;
    };

    Device device{Api::Cuda, index, name.data(), DeviceType::Gpu};
    device.computeCapability = 10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                               get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    device.driver = fmt::format("CUDA {}.{}, sm_{}", driverVersion / 1000,
                                driverVersion % 1000 / 10, device.computeCapability);
    device.memoryBytes = device.maxBufferBytes = static_cast<std::int64_t>(memory);
    device.localBytes = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    device.computeUnits = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    device.maxGroupSize = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    device.maxLocal = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                       get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                       get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
    device.maxGroups = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                        get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                        get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
    device.maxGlobal = std::numeric_limits<std::int64_t>::max();
    device.hasWatchdog = get(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0;
    device.tdr = tdrOfThisMachine();
    device.cacheBytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    if (CUuuid uuid{}; cuDeviceGetUuid(&uuid, handle) == CUDA_SUCCESS)
        device.uuid = uuidText(std::as_bytes(std::span(uuid.bytes)));
    return device;
}

/// An open GPU, with caches of the programs that were recently compiled and loaded for it. It uses
/// the device's primary context, which lasts as long as the process.
class CudaContext : public Context
{
public:
    explicit CudaContext(Device device)
        : m_device(std::move(device)), m_architecture(architectureFor(m_device.computeCapability))
    {}

    const Device &device() const override { return m_device; }

    std::unique_ptr<DeviceBuffer> allocate(std::int64_t bytes) override
    {
        makeCurrent();
        return std::make_unique<CudaBuffer>(bytes);
    }

    std::unique_ptr<DeviceBuffer> allocateAddressable(std::int64_t bytes) override
    {
        makeCurrent();
        return CudaBuffer::withGap(bytes);
    }

    std::unique_ptr<DeviceBuffer> allocateImage(const BufferPlan &plan) override
    {
        makeCurrent();
        return std::make_unique<CudaImage>(plan, handleOf(m_device.index));
    }

    Signature describe(const Program &program, const std::string &kernel) override
    {
        return compile(program, {kernel})->kernels.at(0).signature;
    }

    std::vector<std::unique_ptr<Kernel>>
    build(const Program &program, std::span<const LaunchPlan> launches, bool chunked) override
    {
        return buildKernels(program, launches, chunked, false);
    }

    std::vector<std::unique_ptr<Kernel>>
    buildPausable(const Program &program, std::span<const LaunchPlan> launches) override
    {
        return buildKernels(program, launches, true, true);
    }

    std::shared_ptr<CountedProgram> buildCounted(const Program &program,
                                                 std::span<const LaunchPlan> launches,
                                                 bool asWritten) override
    {
        makeCurrent();
        return countedCudaProgram(m_device, program, launches, asWritten);
    }

    std::unique_ptr<LaunchQueue> createLaunchQueue() override
    {
        makeCurrent();
        return std::make_unique<CudaLaunchQueue>();
    }

    BuildRecipe describeBuild(const Program &program, std::span<const LaunchPlan> launches) override
    {
        if (program.isBinary())
            return describeBinaryBuild(program, launches);
        const auto compiled = compile(program, kernelNames(launches));
        BuildRecipe recipe{compiled->accepted, {}, compiled->ptx};
        for (const CompiledKernel &kernel : compiled->kernels) {
            const std::string prelude =
                isSplittable(launches[recipe.launches.size()], kernel)
                    ? sourcePrelude(compiled->accepted, kernel.signature.kernel, m_architecture)
                    : "";
            recipe.launches.push_back(
                {kernel.signature, prelude, false, kernel.coupling == Coupling::GridSync});
        }
        return recipe;
    }

private:
    std::vector<std::unique_ptr<Kernel>> buildKernels(const Program &program,
                                                      std::span<const LaunchPlan> launches,
                                                      bool chunked, bool pausable)
    {
        startOpening();
        std::map<std::vector<std::string>, std::shared_ptr<const LoadedModule>> modules;
        std::vector<std::unique_ptr<Kernel>> kernels;
        for (const LaunchPlan &launch : launches) {
            const std::vector<std::string> names = kernelsOfModule(program, launch, launches);
            // A binary whose launches all run whole keeps its own machine code.
            const bool rewrites =
                chunked && (!program.isBinary() || std::ranges::any_of(launches, [&](auto &each) {
                    return contains(names, each.kernel) &&
                           isSplittable(each, kernelIn(*compile(program, names), each));
                }));
            std::vector<PauseTarget> targets;
            for (const LaunchPlan &each : launches) {
                if (pausable && contains(names, each.kernel))
                    targets.push_back(
                        pauseTargetOf(each, kernelIn(*compile(program, names), each)));
            }
            auto &module = modules[names];
            if (!module) {
                const auto loaded = m_moduleCache.get({program, names, rewrites, targets}, [&] {
                    return load(program, names, rewrites, targets);
                });
                makeCurrent();
                module = withOwnVariables(loaded);
            }
            kernels.push_back(
                std::make_unique<CudaKernel>(m_device, module, kernelIn(*module, launch), launch));
        }
        return kernels;
    }

    /// Opening the GPU takes as long as compiling a small program, so a build does both at once.
    void startOpening()
    {
        if (m_context.valid())
            return;
        m_context = std::async(std::launch::async, [handle = handleOf(m_device.index)] {
            CUcontext context = nullptr;
            check(cuDevicePrimaryCtxRetain(&context, handle), "Opening the GPU");
            return context;
        });
    }

    void makeCurrent()
    {
        startOpening();
        check(cuCtxSetCurrent(m_context.get()), "Opening the GPU");
    }

    CudaBinary &binaryOf(const Program &program)
    {
        return *m_binaryCache.get(program, [&] {
            return std::make_shared<CudaBinary>(program, m_device.computeCapability);
        });
    }

    /// The launched kernels that share a module with that of `launch`. Only a fatbin has several.
    std::vector<std::string> kernelsOfModule(const Program &program, const LaunchPlan &launch,
                                             std::span<const LaunchPlan> launches)
    {
        const std::vector<std::string> all = kernelNames(launches);
        return program.isBinary() && all.size() > 1
                   ? binaryOf(program).sameModule(launch.kernel, all)
                   : all;
    }

    /// For a launch that can be chunked, the rewritten PTX takes the place of the prelude.
    BuildRecipe describeBinaryBuild(const Program &program, std::span<const LaunchPlan> launches)
    {
        BuildRecipe recipe{program};
        for (const LaunchPlan &launch : launches) {
            const auto compiled = compile(program, kernelsOfModule(program, launch, launches));
            const CompiledKernel &kernel = kernelIn(*compiled, launch);
            const bool chunked =
                isSplittable(launch, kernel) && machineCodeOf(*compiled, true).isChunked;
            recipe.launches.push_back({kernel.signature,
                                       chunked ? rewriteForChunks(compiled->ptx).text : "", false,
                                       kernel.coupling == Coupling::GridSync, kernel.loweredName});
            recipe.ptx = recipe.ptx.empty() ? compiled->binary->originalPtx : recipe.ptx;
            if (program.form == ProgramForm::Ptx && compiled->binary->isTooNew)
                recipe.program.binary = blobOf(compiled->ptx);
        }
        return recipe;
    }

    std::shared_ptr<const CompiledPtx> compile(const Program &program,
                                               const std::vector<std::string> &names)
    {
        return m_ptxCache.get({program, names}, [&] {
            return std::make_shared<const CompiledPtx>(
                program.isBinary() ? binaryOf(program).read(names)
                                   : compileToPtx(program, names, m_architecture));
        });
    }

    std::shared_ptr<const LoadedModule> load(const Program &program,
                                             const std::vector<std::string> &names, bool chunked,
                                             const std::vector<PauseTarget> &targets)
    {
        const auto compiled = compile(program, names);
        const PausableBuild paused =
            targets.empty() ? PausableBuild() : PausableBuild::of(*compiled, targets);
        const MachineCode code = paused.code ? *paused.code : machineCodeOf(*compiled, chunked);
        makeCurrent();
        auto module = std::make_shared<LoadedModule>(
            LoadedModule{loadModule(code.cubin), compiled->kernels, code.isChunked});
        module->whyWhole = code.whyWhole;
        module->source = compiled;
        for (std::size_t i = 0; i < targets.size(); ++i)
            module->pausables.emplace_back(targets[i], paused.kernels[i]);
        if (code.usesConstant)
            module->chunkConstant = globalAddress(module->handle, chunkConstantName);
        module->keepCodeIfStateful(code.cubin);
        return module;
    }

    Device m_device;
    int m_architecture;
    std::shared_future<CUcontext> m_context;
    RecentCache<std::pair<Program, std::vector<std::string>>, std::shared_ptr<const CompiledPtx>>
        m_ptxCache;
    RecentCache<std::tuple<Program, std::vector<std::string>, bool, std::vector<PauseTarget>>,
                std::shared_ptr<const LoadedModule>>
        m_moduleCache;
    RecentCache<Program, std::shared_ptr<CudaBinary>> m_binaryCache;
};

} // namespace

DeviceList CudaBackend::devices()
{
    check(cuInit(0), "Starting the CUDA driver");
    int version = 0;
    check(cuDriverGetVersion(&version), queryingGpu);
    if (version / 1000 < CUDA_VERSION / 1000)
        throw WorkError(
            Status::LaunchError,
            fmt::format("The NVIDIA driver supports CUDA {}, but this program was built "
                        "for CUDA {}.",
                        version / 1000, CUDA_VERSION / 1000),
            "Update the driver, or build with the older CUDA Toolkit.");
    int count = 0;
    check(cuDeviceGetCount(&count), queryingGpu);
    if (count == 0)
        check(CUDA_ERROR_NO_DEVICE, queryingGpu);

    DeviceList list;
    for (int index = 0; index < count; ++index) {
        std::string name = "unnamed";
        try {
            Device device = describeDevice(index, version);
            name = device.name;
            architectureFor(device.computeCapability);
            list.devices.push_back(std::move(device));
        } catch (const WorkError &error) {
            list.unusableDevices.push_back(fmt::format("cuda:{} ({}) cannot be used. {} {}", index,
                                                       name, error.what(),
                                                       error.failure().findings[0].advice));
        }
    }
    return list;
}

Diagnosis CudaBackend::examine(Monitor &monitor, const Diagnose &request)
{
    if (request.instrument == Instrument::Sanitizer && !isUnderSanitizer())
        return runSanitizer(monitor, request);
    const DeviceList list = devices();
    const Device *device = list.find(request.device);
    if (!device)
        throw WorkError(Status::LaunchError, "The GPU is no longer there.",
                        "Check it with nvidia-smi.");
    CudaContext context(*device);
    if (request.instrument == Instrument::Sanitizer)
        return replayUnderSanitizer(context, monitor, request);
    return replayWithChecks(context, architectureFor(device->computeCapability), monitor, request);
}

void CudaBackend::bypassCompilerCache()
{
    qputenv("CUDA_CACHE_DISABLE", "1");
}

std::unique_ptr<Context> CudaBackend::open(const Device &device)
{
    return std::make_unique<CudaContext>(device);
}

} // namespace kwb
