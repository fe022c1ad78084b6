// Lists the OpenCL devices, with their limits.

#include "common/model/Text.h"
#include "common/platform/System.h"
#include "worker/opencl/OpenCl.h"
#include "worker/opencl/OpenClBackend.h"
#include "worker/opencl/OpenClBinary.h"

#include <fmt/core.h>

#include <array>
#include <cstdint>

namespace kwb {
namespace {

/// Returns raw handles, since cl::Device calls clRetainDevice, which an OpenCL 1.1 driver lacks.
std::vector<cl_device_id> allHandles()
{
    const char *advice = "Install your GPU's OpenCL driver, or PoCL for the CPU (on Debian and "
                         "Ubuntu: apt install pocl-opencl-icd).";
    cl_uint count = 0;
    if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0)
        throw WorkError(Status::LaunchError, "No OpenCL platform is installed.", advice);

    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl_device_id> handles;
    for (const cl::Platform &platform : platforms) {
        // A platform whose hardware is missing must not hide the others.
        if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
            continue;
        std::vector<cl_device_id> more(count);
        if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, count, more.data(), nullptr) ==
            CL_SUCCESS)
            handles.insert(handles.end(), more.begin(), more.end());
    }
    if (handles.empty())
        throw WorkError(Status::LaunchError, "No OpenCL platform has a device.", advice);
    return handles;
}

/// A text property of a device, or an empty string if the driver does not answer.
std::string deviceText(cl_device_id handle, cl_device_info which)
{
    std::array<char, 1024> text{};
    clGetDeviceInfo(handle, which, text.size() - 1, text.data(), nullptr);
    return std::string(trimmed(text.data()));
}

Device describeDevice(const cl::Device &handle, int index)
{
    const auto size = [](auto value) { return static_cast<std::int64_t>(value); };
    constexpr std::int64_t unlimited = INT64_MAX;

    Device device{Api::OpenCl, index, std::string(trimmed(handle.getInfo<CL_DEVICE_NAME>()))};
    const cl_device_type type = handle.getInfo<CL_DEVICE_TYPE>();
    if ((type & CL_DEVICE_TYPE_CPU) != 0)
        device.hasWatchdog = false;
    else
        device.type = (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceType::Gpu : DeviceType::Accelerator;
    const std::string extensions = handle.getInfo<CL_DEVICE_EXTENSIONS>();
    const bool nvidia = extensions.find("cl_nv_device_attribute_query") != std::string::npos;
    if (nvidia) {
        device.hasWatchdog = handle.getInfo<CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV>() != CL_FALSE;
        device.computeCapability =
            static_cast<int>(10 * handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                             handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>());
    }
    device.tdr = tdrOfThisMachine();
    if (isWindows() && !device.hasWatchdog && device.type == DeviceType::Gpu)
        device.hasWatchdog = device.tdr.has_value();

    const cl::Platform platform(handle.getInfo<CL_DEVICE_PLATFORM>());
    device.driver = fmt::format("{} {}", platform.getInfo<CL_PLATFORM_NAME>(),
                                handle.getInfo<CL_DRIVER_VERSION>());
    device.memoryBytes = size(handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
    device.maxBufferBytes = size(handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
    device.localBytes = size(handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
    device.constantBytes = size(handle.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>());
    device.computeUnits = std::max<std::int64_t>(1, handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    device.maxGroupSize = size(handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
    const auto maxLocal = handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    for (std::size_t d = 0; d < device.maxLocal.size(); ++d)
        device.maxLocal[d] = d < maxLocal.size() ? size(maxLocal[d]) : 1;
    device.maxGlobal = handle.getInfo<CL_DEVICE_ADDRESS_BITS>() == 32 ? 0xffff'ffff : unlimited;
    device.maxGroups = {nvidia ? INT32_MAX : unlimited, unlimited, unlimited};
    device.cacheBytes = size(handle.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
    device.acceptsSpirV = !spirVVersions(handle).empty();
    device.hasDouble = extensions.find("cl_khr_fp64") != std::string::npos;
    device.hasDenormals = (handle.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0;
    std::array<std::byte, CL_UUID_SIZE_KHR> uuid{};
    if (device.type == DeviceType::Gpu &&
        clGetDeviceInfo(handle(), CL_DEVICE_UUID_KHR, uuid.size(), &uuid, nullptr) == CL_SUCCESS)
        device.uuid = uuidText(uuid);
    return device;
}

/// A sentence that says why the device cannot be used, or an empty string if it can be used.
std::string whyUnusable(cl_device_id id)
{
    const std::string version = deviceText(id, CL_DEVICE_VERSION);
    if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
        return fmt::format("It supports {}, and 1.2 is needed.", version.substr(0, 10));
    const cl::Device handle(id, true);
    if (handle.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE)
        return "Its driver says that it is not available.";
    return handle.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE
               ? "Its driver has no compiler."
               : "";
}

} // namespace

DeviceList OpenClBackend::devices()
{
    DeviceList list;
    const std::vector<cl_device_id> handles = guarded(allHandles);
    for (int index = 0; index < std::ssize(handles); ++index) {
        std::string reason;
        try {
            reason = whyUnusable(handles[index]);
            if (reason.empty())
                list.devices.push_back(describeDevice(cl::Device(handles[index], true), index));
        } catch (const cl::Error &error) {
            reason = explain(error.err(), error.what(), Activity::Preparing).what();
        }
        const std::string name = deviceText(handles[index], CL_DEVICE_NAME);
        if (!reason.empty())
            list.unusableDevices.push_back(fmt::format("opencl:{} ({}) cannot be used. {}", index,
                                                       name.empty() ? "unnamed" : name, reason));
    }
    return list;
}

cl::Device openClHandle(const Device &device)
{
    return cl::Device(allHandles().at(device.index), true);
}

} // namespace kwb
