#pragma once

#include "worker/execution/Backend.h"

#include <cuda.h>

// Owned handles and checked calls for the CUDA driver API.

namespace kwb {

/// Unless the call succeeded, throws a WorkError with the error's name, its meaning and advice.
/// `action` starts the message, as in "Reading a buffer".
void check(CUresult result, std::string_view action);
/// Like check(), for calls that may return before the device has done the work.
void checkAndWait(CUresult result, std::string_view action);

/// Lets a std::unique_ptr release a handle with the driver's function `Destroy`.
template <auto Destroy>
struct CudaDeleter {
    template <class Handle>
    void operator()(Handle handle) const
    {
        Destroy(handle);
    }
};

using CudaEvent = std::unique_ptr<CUevent_st, CudaDeleter<cuEventDestroy>>;
using CudaStream = std::unique_ptr<CUstream_st, CudaDeleter<cuStreamDestroy>>;
using CudaModule = std::unique_ptr<CUmod_st, CudaDeleter<cuModuleUnload>>;

CudaEvent createEvent();
CudaStream createStream();
CudaModule loadModule(const std::string &cubin);
/// The device address of a module's global variable.
CUdeviceptr globalAddress(const CudaModule &module, const char *name);

/// A range of a GPU's global memory.
class CudaBuffer : public DeviceBuffer
{
public:
    explicit CudaBuffer(std::size_t bytes);
    /// Refers to device memory that the object does not own and will not free.
    CudaBuffer(CUdeviceptr address, std::size_t bytes) : m_address(address), m_bytes(bytes) {}
    ~CudaBuffer() override;
    CudaBuffer(const CudaBuffer &) = delete;
    CudaBuffer &operator=(const CudaBuffer &) = delete;

    /// A buffer whose end does not have the address at which another buffer starts.
    static std::unique_ptr<CudaBuffer> withGap(std::size_t bytes);

    /// cuLaunchKernel takes a pointer to each argument, so this points to the address.
    CUdeviceptr *address() { return &m_address; }
    std::uint64_t deviceAddress() const override { return m_address; }

    void write(std::int64_t offset, std::span<const char> bytes) override;
    void read(std::int64_t offset, std::span<char> bytes) const override;
    void clear() override;
    void copyFrom(const DeviceBuffer &sameSize) override;
    std::unique_ptr<DeviceBuffer> part(std::int64_t offset, std::int64_t bytes) override;

private:
    CUdeviceptr m_address = 0;
    std::size_t m_bytes;
    bool m_owned = false;
};

} // namespace kwb
