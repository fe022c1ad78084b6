// An OpenCL layer that injects the fault named by KWB_TEST_FAULT into the real driver. The ICD
// loader inserts the layer in front of the driver when OPENCL_LAYERS holds the layer's path.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

const cl_icd_dispatch *driver = nullptr;
cl_device_id realDevice = nullptr;
/// The address of this variable is the handle of a fake device, which is listed before the real
/// device. The fake answers queries as the real device does, apart from the injected fault.
char fakeDevice = 0;

/// The fault to inject, as "NAME" or "NAME=NUMBER".
std::string fault()
{
    const char *text = std::getenv("KWB_TEST_FAULT");
    return text ? text : "";
}

/// The NUMBER of the fault "NAME=NUMBER", or 0 if another fault is selected.
cl_int faultNumber(const std::string &name)
{
    return fault().starts_with(name + '=') ? std::stoi(fault().substr(name.size() + 1)) : 0;
}

/// Copies `value` to the caller, as the clGet...Info functions do.
template <class Value>
cl_int returnInfo(const Value &value, size_t size, void *out, size_t *outSize)
{
    if (out && size < sizeof value)
        return CL_INVALID_VALUE;
    if (out)
        std::memcpy(out, &value, sizeof value);
    if (outSize)
        *outSize = sizeof value;
    return CL_SUCCESS;
}

bool isFake(cl_device_id device)
{
    return static_cast<void *>(device) == &fakeDevice;
}

cl_int getDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                    cl_device_id *ids, cl_uint *count)
{
    if (!fault().starts_with("device-"))
        return driver->clGetDeviceIDs(platform, type, capacity, ids, count);
    if (count)
        *count = 2;
    const cl_int code =
        driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &realDevice, nullptr);
    if (capacity >= 2) {
        ids[0] = reinterpret_cast<cl_device_id>(&fakeDevice);
        ids[1] = realDevice;
    }
    return code;
}

cl_int getDeviceInfo(cl_device_id device, cl_device_info which, size_t size, void *out,
                     size_t *outSize)
{
    if (isFake(device)) {
        if (fault() == "device-mute" && which == CL_DEVICE_GLOBAL_MEM_SIZE)
            return CL_OUT_OF_RESOURCES;
        if (fault() == "device-old" && which == CL_DEVICE_VERSION)
            return returnInfo("OpenCL 1.1 Mock", size, out, outSize);
        if (fault() == "device-without-compiler" && which == CL_DEVICE_COMPILER_AVAILABLE)
            return returnInfo(cl_bool{CL_FALSE}, size, out, outSize);
        device = realDevice;
    }
    if (faultNumber("constant") != 0 && which == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)
        return returnInfo(static_cast<cl_ulong>(faultNumber("constant")), size, out, outSize);
    if (fault().starts_with("embedded") && which == CL_DEVICE_PROFILE)
        return returnInfo("EMBEDDED_PROFILE", size, out, outSize);
    return driver->clGetDeviceInfo(device, which, size, out, outSize);
}

/// Replaces clRetainDevice and clReleaseDevice, which have no effect on a root device.
cl_int retainOrReleaseDevice(cl_device_id device)
{
    if (isFake(device) && fault() == "device-old")
        std::abort(); // an OpenCL 1.1 driver has neither function
    return CL_SUCCESS;
}

cl_mem createBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    *code = faultNumber("create");
    return *code != 0 ? nullptr : driver->clCreateBuffer(context, flags, size, host, code);
}

cl_program createProgram(cl_context context, cl_uint /*count*/, const char **texts,
                         const size_t * /*lengths*/, cl_int *code)
{
    std::string source;
    if (fault().starts_with("embedded"))
        source += "#pragma GCC poison long ulong long2 ulong2\n";
    if (fault() == "embedded-without-clang")
        source += "#undef __clang__\n#define __builtin_types_compatible_p unknown\n";
    if (fault() == "narrow-atomics")
        source += "#undef cl_khr_int64_base_atomics\n#undef atom_add\n#define atom_add missing\n";
    if (fault() == "narrow-ids")
        source += "#define get_global_id(d) ((size_t)(int)get_global_id(d))\n";
    source += texts[0];
    const char *text = source.c_str();
    return driver->clCreateProgramWithSource(context, 1, &text, nullptr, code);
}

cl_int getArgumentInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info which, size_t size,
                       void *out, size_t *outSize)
{
    if (fault() == "pipe" && which == CL_KERNEL_ARG_TYPE_QUALIFIER)
        return returnInfo(cl_kernel_arg_type_qualifier{CL_KERNEL_ARG_TYPE_PIPE}, size, out,
                          outSize);
    return driver->clGetKernelArgInfo(kernel, index, which, size, out, outSize);
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetLayerInfo(cl_layer_info which, size_t size, void *out, size_t *outSize)
{
    if (which != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return returnInfo(cl_layer_api_version{CL_LAYER_API_VERSION_100}, size, out, outSize);
}

cl_int clInitLayer(cl_uint /*entries*/, const cl_icd_dispatch *next, cl_uint *ownEntries,
                   const cl_icd_dispatch **own)
{
    driver = next;
    static cl_icd_dispatch table{}; // the loader forwards null entries to the driver
    table.clGetDeviceIDs = getDeviceIds;
    table.clGetDeviceInfo = getDeviceInfo;
    table.clRetainDevice = table.clReleaseDevice = retainOrReleaseDevice;
    table.clCreateBuffer = createBuffer;
    table.clCreateProgramWithSource = createProgram;
    table.clGetKernelArgInfo = getArgumentInfo;
    if (faultNumber("fill") != 0)
        table.clEnqueueFillBuffer = [](auto...) { return faultNumber("fill"); };
    if (faultNumber("build") != 0)
        table.clBuildProgram = [](auto...) { return faultNumber("build"); };
    if (fault() == "build-killed")
        table.clBuildProgram = [](auto...) { return std::raise(SIGKILL); };
    if (faultNumber("enqueue") != 0)
        table.clEnqueueNDRangeKernel = [](auto...) { return faultNumber("enqueue"); };
    if (faultNumber("wait") != 0)
        table.clWaitForEvents = [](auto...) { return faultNumber("wait"); };
    if (fault() == "late-link")
        table.clGetEventInfo = [](cl_event, cl_event_info, size_t size, void *out,
                                  size_t *outSize) {
            return returnInfo(cl_int{-1}, size, out, outSize);
        };
    if (fault() == "no-callbacks")
        table.clSetEventCallback = [](auto...) { return CL_SUCCESS; };
    *own = &table;
    *ownEntries = sizeof table / sizeof(void *);
    return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
