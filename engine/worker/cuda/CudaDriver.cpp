#include "worker/cuda/CudaDriver.h"

#include "common/model/Remedies.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {
namespace {

std::pair<Status, const char *> statusAndAdvice(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return {Status::OutOfMemory, "Use a smaller n, or close other programs that use the GPU."};
    case CUDA_ERROR_LAUNCH_TIMEOUT:
        return {Status::Timeout, "Keep each launch short, by chunking."};
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_LAUNCH_FAILED:
        return {Status::Crash, "Check each index in the kernel against its buffer's size, and "
                               "look for an int that overflows at this n."};
    case CUDA_ERROR_MISALIGNED_ADDRESS:
        return {Status::Crash, "Look for a pointer that is cast to a wider type."};
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
        return {Status::Crash, "Look for deep recursion or an overrun of a private array."};
    case CUDA_ERROR_ASSERT:
        return {Status::Crash, "The kernel's output names the assertion that failed."};
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_INVALID_VALUE:
        return {Status::LaunchError, "Use smaller groups or less shared memory."};
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
        return {Status::LaunchError, "A grid that synchronises must fit on the GPU at once: use "
                                     "fewer groups, and loop over the data."};
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
        return {Status::LaunchError, "Make the number of groups a multiple of the cluster size."};
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return {Status::BuildError, "Use a CUDA Toolkit that suits this GPU and its driver."};
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_STUB_LIBRARY:
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return {Status::LaunchError, "Check that nvidia-smi shows the GPU, and that "
                                     "CUDA_VISIBLE_DEVICES does not hide it."};
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_PC:
        return {Status::Crash, "Look for a bad function pointer, an overrun of a private array, or "
                               "an instruction whose requirements are not met."};
    default:
        return {Status::LaunchError, "This error does not suggest a fault in the kernel. Check the "
                                     "GPU and its driver with nvidia-smi."};
    }
}

} // namespace

void check(CUresult result, std::string_view action)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *name = nullptr;
    const char *meaning = nullptr;
    cuGetErrorName(result, &name);
    cuGetErrorString(result, &meaning);
    const auto [status, advice] = statusAndAdvice(result);
    std::vector<Remedy> remedies;
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
        remedies.push_back(chooseOption("groups", "COUNT"));
    throw WorkError(status,
                    fmt::format("{} gave {} ({}): {}.", action, name ? name : "CUDA error",
                                static_cast<int>(result), meaning ? meaning : "unknown error"),
                    advice, std::move(remedies));
}

void checkAndWait(CUresult result, std::string_view action)
{
    check(result, action);
    check(cuStreamSynchronize(nullptr), action);
}

CudaEvent createEvent()
{
    CUevent event = nullptr;
    check(cuEventCreate(&event, CU_EVENT_DEFAULT), "Creating an event");
    return CudaEvent(event);
}

CudaStream createStream()
{
    CUstream stream = nullptr;
    check(cuStreamCreate(&stream, CU_STREAM_DEFAULT), "Creating a stream");
    return CudaStream(stream);
}

CudaModule loadModule(const std::string &cubin)
{
    CUmodule module = nullptr;
    check(cuModuleLoadData(&module, cubin.data()), "Loading the compiled code");
    return CudaModule(module);
}

CUdeviceptr globalAddress(const CudaModule &module, const char *name)
{
    CUdeviceptr address = 0;
    check(cuModuleGetGlobal(&address, nullptr, module.get(), name), "Loading the compiled code");
    return address;
}

CudaBuffer::CudaBuffer(std::size_t bytes) : m_bytes(bytes), m_owned(true)
{
    check(cuMemAlloc(&m_address, bytes), "Allocating a buffer");
}

std::unique_ptr<CudaBuffer> CudaBuffer::withGap(std::size_t bytes)
{
    auto buffer = std::make_unique<CudaBuffer>(bytes + 1);
    buffer->m_bytes = bytes;
    return buffer;
}

CudaBuffer::~CudaBuffer()
{
    if (m_owned)
        cuMemFree(m_address);
}

std::unique_ptr<DeviceBuffer> CudaBuffer::part(std::int64_t offset, std::int64_t bytes)
{
    return std::make_unique<CudaBuffer>(m_address + offset, bytes);
}

void CudaBuffer::write(std::int64_t offset, std::span<const char> bytes)
{
    checkAndWait(cuMemcpyHtoD(m_address + offset, bytes.data(), bytes.size()), "Writing a buffer");
}

void CudaBuffer::read(std::int64_t offset, std::span<char> bytes) const
{
    check(cuMemcpyDtoH(bytes.data(), m_address + offset, bytes.size()), "Reading a buffer");
}

void CudaBuffer::clear()
{
    checkAndWait(cuMemsetD8(m_address, 0, m_bytes), "Clearing a buffer");
}

void CudaBuffer::copyFrom(const DeviceBuffer &sameSize)
{
    checkAndWait(cuMemcpyDtoD(m_address, sameSize.deviceAddress(), m_bytes), "Copying a buffer");
}

} // namespace kwb
