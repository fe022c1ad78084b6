#pragma once

#include "common/platform/FencedMemory.h"
#include "worker/execution/Backend.h"
#include "worker/opencl/OpenCl.h"

namespace kwb {

/// A buffer on an OpenCL device. On a CPU device it lies between unmapped pages, so that a kernel
/// crashes at once when it runs far past either end.
class OpenClBuffer : public DeviceBuffer
{
public:
    OpenClBuffer(cl::CommandQueue queue, std::size_t bytes, bool onHost)
        : m_queue(std::move(queue)),
          m_hostMemory(onHost ? std::make_unique<FencedMemory>(bytes) : nullptr),
          m_buffer(m_queue.getInfo<CL_QUEUE_CONTEXT>(),
                   CL_MEM_READ_WRITE | (onHost ? CL_MEM_USE_HOST_PTR : 0), bytes,
                   onHost ? m_hostMemory->data() : nullptr)
    {}

    /// Wraps a sub-buffer, or a buffer whose memory belongs to `owner`.
    OpenClBuffer(cl::CommandQueue queue, cl::Buffer buffer, std::shared_ptr<void> owner = {})
        : m_queue(std::move(queue)), m_owner(std::move(owner)), m_buffer(std::move(buffer))
    {}

    const cl::Buffer &handle() const { return m_buffer; }
    std::uint64_t deviceAddress() const override { return m_address; }
    void setDeviceAddress(std::uint64_t address) { m_address = address; }

    void write(std::int64_t offset, std::span<const char> bytes) override
    {
        enqueueAndWait([&] {
            m_queue.enqueueWriteBuffer(m_buffer, CL_TRUE, offset, bytes.size(), bytes.data());
        });
    }

    void read(std::int64_t offset, std::span<char> bytes) const override
    {
        // Some drivers report a kernel's fault only when its output is read.
        guarded(
            [&] {
                m_queue.enqueueReadBuffer(m_buffer, CL_TRUE, offset, bytes.size(), bytes.data());
            },
            Activity::Running);
    }

    void clear() override
    {
        // NVIDIA's driver hangs or faults on a fill of single bytes that goes past about 3 GiB,
        // even if that is done in parts. It does not with a pattern of 16 bytes.
        const std::size_t wide = size() > (std::size_t{1} << 30) ? size() / 16 * 16 : 0;
        const cl_uint4 zeros{};
        enqueueAndWait([&] {
            if (wide == 0) {
                m_queue.enqueueFillBuffer(m_buffer, cl_uchar{0}, 0, size());
                return;
            }
            m_queue.enqueueFillBuffer(m_buffer, zeros, 0, wide);
            m_queue.enqueueWriteBuffer(m_buffer, CL_TRUE, size() - sizeof zeros, sizeof zeros,
                                       &zeros);
        });
    }

    void copyFrom(const DeviceBuffer &sameSize) override
    {
        const cl::Buffer &source = static_cast<const OpenClBuffer &>(sameSize.storage()).m_buffer;
        enqueueAndWait([&] { m_queue.enqueueCopyBuffer(source, m_buffer, 0, 0, size()); });
    }

    std::unique_ptr<DeviceBuffer> part(std::int64_t offset, std::int64_t bytes) override
    {
        return guarded([&] {
            // A sub-buffer cannot have sub-buffers, so those are cut from its parent.
            const cl::Memory parent = m_buffer.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>();
            const cl_buffer_region region{m_buffer.getInfo<CL_MEM_OFFSET>() +
                                              static_cast<std::size_t>(offset),
                                          static_cast<std::size_t>(bytes)};
            cl::Buffer whole(parent() ? parent() : m_buffer(), true);
            auto result = std::make_unique<OpenClBuffer>(
                m_queue, whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region));
            if (m_address != 0)
                result->m_address = m_address + static_cast<std::uint64_t>(offset);
            return result;
        });
    }

    std::int64_t partAlignment() const override
    {
        return m_queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
    }

private:
    std::size_t size() const { return m_buffer.getInfo<CL_MEM_SIZE>(); }

    /// A driver may delay allocating a buffer until its first use, so an error here counts as a
    /// failed allocation.
    template <class Enqueue>
    void enqueueAndWait(Enqueue &&enqueue) const
    {
        guarded(enqueue, Activity::Allocating);
        guarded([&] { m_queue.finish(); }, Activity::Allocating);
    }

    cl::CommandQueue m_queue;
    std::unique_ptr<FencedMemory> m_hostMemory;
    std::shared_ptr<void> m_owner;
    cl::Buffer m_buffer;
    std::uint64_t m_address = 0;
};

} // namespace kwb
