#include "worker/opencl/AddressableMemory.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/opencl/OpenClBuffer.h"
#include "worker/opencl/OpenClCompiler.h"

#include <fmt/core.h>

#include <map>

namespace kwb {
namespace {

/// The SVM allocations that this process has made in a context.
std::vector<std::weak_ptr<void>> &sharedAllocationsOf(const cl::Context &context)
{
    static std::map<cl_context, std::vector<std::weak_ptr<void>>> allocations;
    return allocations[context()];
}

WorkError noFixedAddresses(const Device &device, std::string_view reason)
{
    return {Status::LaunchError,
            fmt::format("The launch stores pointers in memory, which {} cannot do: {}.",
                        device.id(), reason),
            "Choose another device, or pass each buffer as a parameter of its own."};
}

/// The address at which a kernel sees the buffer.
std::uint64_t addressInKernel(const cl::Buffer &buffer, const cl::CommandQueue &queue,
                              OpenClCompiler &compiler)
{
    const Program probe{"address probe", "__kernel void address(__global char *buffer, __global "
                                         "ulong *out) { *out = (ulong)(size_t)buffer; }"};
    cl::Kernel kernel(compiler.build(probe, {}), "address");
    cl_ulong address = 0;
    const cl::Buffer out(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, sizeof address);
    kernel.setArg(0, buffer);
    kernel.setArg(1, out);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1);
    queue.enqueueReadBuffer(out, CL_TRUE, 0, sizeof address, &address);
    return address;
}

bool hasSharedMemory(const cl::Device &device)
{
    cl_device_svm_capabilities capabilities = 0; // A driver for OpenCL 1.2 refuses the question.
    clGetDeviceInfo(device(), CL_DEVICE_SVM_CAPABILITIES, sizeof capabilities, &capabilities,
                    nullptr);
    return (capabilities & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
}

/// A buffer whose storage is an SVM allocation.
std::unique_ptr<OpenClBuffer> allocateShared(const cl::CommandQueue &queue, std::int64_t bytes)
{
    const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
    // The extra byte keeps the address of the buffer's end apart from that of the next buffer.
    void *memory = clSVMAlloc(context(), CL_MEM_READ_WRITE, bytes + 1, 0);
    if (!memory)
        throw explain(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc", Activity::Allocating);
    // NOLINTNEXTLINE(bugprone-exception-escape): from the move of OpenCL's wrapper
    const auto release = [context](void *allocation) { clSVMFree(context(), allocation); };
    const std::shared_ptr<void> owner(memory, release);
    sharedAllocationsOf(context).push_back(owner);
    return std::make_unique<OpenClBuffer>(
        queue, cl::Buffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, memory), owner);
}

} // namespace

std::unique_ptr<DeviceBuffer> allocateInPlace(const Device &device, const cl::CommandQueue &queue,
                                              OpenClCompiler &compiler, std::int64_t bytes)
{
    const cl::Device handle = queue.getInfo<CL_QUEUE_DEVICE>();
    if (handle.getInfo<CL_DEVICE_ADDRESS_BITS>() != 8 * pointerBytes)
        throw noFixedAddresses(device, "its pointers do not have 64 bits");
    const bool isSimulator = device.name.starts_with("Oclgrind");
    const auto staysInPlace = [&](OpenClBuffer &buffer) {
        buffer.setDeviceAddress(addressInKernel(buffer.handle(), queue, compiler));
        const void *storage = buffer.handle().getInfo<CL_MEM_HOST_PTR>();
        return isSimulator || buffer.deviceAddress() == reinterpret_cast<std::uintptr_t>(storage);
    };
    if (device.type == DeviceType::Cpu || isSimulator) {
        if (auto buffer = std::make_unique<OpenClBuffer>(queue, bytes, true); staysInPlace(*buffer))
            return buffer;
    }
    if (!hasSharedMemory(handle))
        throw noFixedAddresses(device, "it has no shared virtual memory, so its buffers may move");
    if (auto buffer = allocateShared(queue, bytes); staysInPlace(*buffer))
        return buffer;
    throw noFixedAddresses(device, "its driver keeps a copy of a buffer in shared virtual memory");
}

std::vector<std::shared_ptr<void>> declareSharedMemory(const cl::Kernel &kernel,
                                                       const cl::CommandQueue &queue)
{
    auto &allocations = sharedAllocationsOf(queue.getInfo<CL_QUEUE_CONTEXT>());
    std::erase_if(allocations, [](const std::weak_ptr<void> &each) { return each.expired(); });
    if (allocations.empty())
        return {};
    const auto pointers = mapped(allocations, [](const auto &each) { return each.lock().get(); });
    if (const cl_int code = clSetKernelExecInfo(kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                pointers.size() * sizeof(void *), pointers.data());
        code != CL_SUCCESS)
        throw explain(code, "clSetKernelExecInfo", Activity::Preparing);
    return {allocations.begin(), allocations.end()};
}

void checkIsNoAddress(const Parameter &parameter, std::string_view bytes)
{
    if (parameter.kind == ParameterKind::Buffer && !parameter.isInferred &&
        bytes.find_first_not_of('\0') != bytes.npos)
        throw WorkError(
            Status::LaunchError,
            fmt::format("Parameter '{}' is a pointer, which OpenCL cannot take as bytes.",
                        parameter.name),
            "Pass a buffer, or null.");
}

} // namespace kwb
