#include "worker/opencl/OpenClBackend.h"

#include "common/model/Text.h"
#include "common/system/System.h"
#include "worker/opencl/ChunkPrelude.h"
#include "worker/opencl/OpenClBuffer.h"
#include "worker/opencl/OpenClCompiler.h"
#include "worker/opencl/OpenClKernel.h"
#include "worker/opencl/Simulator.h"

#include <fmt/core.h>

namespace kwb {
namespace {

std::vector<cl::Device> allDevices()
{
    const char *advice = "Install your GPU's OpenCL driver, or PoCL for the CPU (on Debian and "
                         "Ubuntu: apt install pocl-opencl-icd).";
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0)
        throw WorkError(Status::LaunchError, "No OpenCL platform is installed.", advice);

    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> devices;
    for (const cl::Platform &platform : platforms) {
        // A platform whose hardware is missing must not hide the others.
        if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
            continue;
        std::vector<cl::Device> more;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &more);
        devices.insert(devices.end(), more.begin(), more.end());
    }
    if (devices.empty())
        throw WorkError(Status::LaunchError, "No OpenCL platform has a device.", advice);
    return devices;
}

Device describe(const cl::Device &handle, int index)
{
    const auto size = [](auto value) { return static_cast<std::int64_t>(value); };
    constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

    Device device{Api::OpenCl, index, std::string(trimmed(handle.getInfo<CL_DEVICE_NAME>()))};
    const cl_device_type type = handle.getInfo<CL_DEVICE_TYPE>();
    if ((type & CL_DEVICE_TYPE_CPU) != 0)
        device.hasWatchdog = false;
    else
        device.type = (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceType::Gpu : DeviceType::Accelerator;
    const bool nvidia = handle.getInfo<CL_DEVICE_EXTENSIONS>().find(
                            "cl_nv_device_attribute_query") != std::string::npos;
    if (nvidia)
        device.hasWatchdog = handle.getInfo<CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV>() != CL_FALSE;

    const cl::Platform platform(handle.getInfo<CL_DEVICE_PLATFORM>());
    device.driver = fmt::format("{} {}", platform.getInfo<CL_PLATFORM_NAME>(),
                                handle.getInfo<CL_DRIVER_VERSION>());
    device.memoryBytes = size(handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
    device.maxBufferBytes = size(handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
    device.localBytes = size(handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
    device.computeUnits = std::max<std::int64_t>(1, handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    device.maxGroupSize = size(handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
    const auto maxLocal = handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    for (std::size_t d = 0; d < device.maxLocal.size(); ++d)
        device.maxLocal[d] = d < maxLocal.size() ? size(maxLocal[d]) : 1;
    device.maxGlobal = handle.getInfo<CL_DEVICE_ADDRESS_BITS>() == 32 ? 0xffff'ffff : unlimited;
    device.maxGroups = {nvidia ? std::numeric_limits<std::int32_t>::max() : unlimited, unlimited,
                        unlimited};
    device.cacheBytes = size(handle.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
    device.hasDouble =
        handle.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos;
    device.hasDenormals = (handle.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0;
    if (std::array<std::byte, CL_UUID_SIZE_KHR> uuid{};
        device.type == DeviceType::Gpu && clGetDeviceInfo(handle(), CL_DEVICE_UUID_KHR, uuid.size(),
                                                          uuid.data(), nullptr) == CL_SUCCESS)
        device.uuid = uuidText(uuid);
    return device;
}

class OpenClContext : public Context
{
public:
    OpenClContext(Device device, const cl::Device &handle)
        : m_device(std::move(device)), m_context(handle),
          m_queue(m_context, handle, CL_QUEUE_PROFILING_ENABLE),
          m_compiler(m_context, handle, m_queue)
    {}

    const Device &device() const override { return m_device; }

    std::unique_ptr<DeviceBuffer> allocate(std::int64_t bytes) override
    {
        return guarded([&] {
            return std::make_unique<OpenClBuffer>(m_context, m_queue, bytes,
                                                  m_device.type == DeviceType::Cpu);
        });
    }

    Signature describe(const Program &program, const std::string &kernel) override
    {
        // Built as a chunked run will want it, which then finds it in the cache.
        const std::string prelude = chunkPrelude(program, {}, OffsetUnit::WorkItems);
        return guarded([&] {
            return m_compiler.signature(program, m_compiler.kernel(program, prelude, kernel));
        });
    }

    std::vector<std::unique_ptr<Kernel>>
    build(const Program &program, std::span<const LaunchPlan> launches, bool chunked) override
    {
        return guarded([&] {
            std::vector<std::unique_ptr<Kernel>> kernels;
            for (const LaunchPlan &launch : launches) {
                const cl::Kernel kernel = m_compiler.kernel(
                    program,
                    chunked ? chunkPrelude(program, launch, offsetUnit(launch, m_device)) : "",
                    launch.kernel);
                kernels.push_back(std::make_unique<OpenClKernel>(
                    m_device, m_queue, kernel, m_compiler.signature(program, kernel), launch));
            }
            return kernels;
        });
    }

    Transcript transcribe(const Program &program, std::span<const LaunchPlan> launches) override
    {
        Transcript transcript{program};
        for (const LaunchPlan &launch : launches) {
            const OffsetUnit unit = offsetUnit(launch, m_device);
            transcript.launches.push_back({describe(program, launch.kernel),
                                           chunkPrelude(program, launch, unit),
                                           unit == OffsetUnit::Groups});
        }
        // NVIDIA's binaries are PTX.
        if (m_device.driver.starts_with("NVIDIA")) {
            guarded([&] {
                const auto built =
                    m_compiler.kernel(program, "", launches[0].kernel).getInfo<CL_KERNEL_PROGRAM>();
                const std::vector<unsigned char> binary =
                    built.getInfo<CL_PROGRAM_BINARIES>().at(0);
                transcript.ptx.assign(binary.begin(), std::ranges::find(binary, 0));
            });
        }
        return transcript;
    }

private:
    Device m_device;
    cl::Context m_context;
    cl::CommandQueue m_queue;
    OpenClCompiler m_compiler;
};

} // namespace

std::vector<Device> OpenClBackend::devices()
{
    return guarded([] {
        std::vector<Device> devices;
        for (const cl::Device &handle : allDevices())
            devices.push_back(describe(handle, static_cast<int>(devices.size())));
        return devices;
    });
}

Diagnosis OpenClBackend::examine(Monitor &monitor, const Diagnose &request)
{
    return simulate(*this, monitor, request);
}

void OpenClBackend::bypassCompilerCache()
{
    setEnvironment("POCL_KERNEL_CACHE", "0");
    setEnvironment("CUDA_CACHE_DISABLE", "1"); // NVIDIA's OpenCL too
}

std::unique_ptr<Context> OpenClBackend::open(const Device &device)
{
    return guarded(
        [&] { return std::make_unique<OpenClContext>(device, allDevices().at(device.index)); });
}

} // namespace kwb
