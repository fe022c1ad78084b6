#pragma once

#include "worker/execution/Backend.h"
#include "worker/opencl/OpenCl.h"

namespace kwb {

/// An image on an OpenCL device, which is read and written like a buffer of its pixels.
class OpenClImage : public DeviceBuffer
{
public:
    /// Throws a WorkError that names the cause if the device cannot hold `plan.image`.
    OpenClImage(cl::CommandQueue queue, const BufferPlan &plan);

    const cl::Memory &handle() const { return m_image; }

    void write(std::int64_t offset, std::span<const char> bytes) override;
    void read(std::int64_t offset, std::span<char> bytes) const override;
    void clear() override;
    void copyFrom(const DeviceBuffer &sameSize) override;
    std::unique_ptr<DeviceBuffer> part(std::int64_t offset, std::int64_t bytes) override;

private:
    template <class Byte, class Copy>
    void transfer(std::int64_t offset, std::span<Byte> bytes, Copy copy, const char *call,
                  Activity activity) const;

    cl::CommandQueue m_queue;
    ImageLayout m_layout;
    std::int64_t m_pixelBytes;
    std::unique_ptr<DeviceBuffer> m_storage; ///< the buffer that holds a 1d-buffer image's pixels
    cl::Memory m_image;
};

/// Completes `parameter` and returns true if it is an image or a sampler.
bool describeImageParameter(const cl::Kernel &kernel, cl_uint index, const std::string &typeName,
                            Parameter &parameter);
cl::Sampler createSampler(const cl::CommandQueue &queue, const Sampler &sampler);

} // namespace kwb
