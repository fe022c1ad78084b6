#pragma once

#include "worker/execution/Backend.h"

#include <map>

namespace kwb {

/// Knows where the buffers of a BufferSet lie on the device, and translates between those addresses
/// and the portable ones of Pointer.h. It also owns the sub-buffers that are passed to kernels.
class AddressMap
{
public:
    /// Records the address of a buffer's memory, which has room for `bytes`. If the buffer holds
    /// pointers, `memory` is replaced by a wrapper whose read() and write() translate them. The
    /// plan and this map must outlive that wrapper.
    void add(const BufferPlan &plan, std::int64_t bytes, std::unique_ptr<DeviceBuffer> &memory);

    /// Records that the buffers of these numbers have exchanged their memory.
    void exchange(int first, int second);

    /// Both functions return a value unchanged if it belongs to no buffer.
    std::uint64_t toDevice(std::uint64_t portable) const;
    std::uint64_t toPortable(std::uint64_t address) const;

    /// A sub-buffer of `memory`, which is created at the first request.
    DeviceBuffer *partOf(DeviceBuffer &memory, std::int64_t offset, std::int64_t bytes);

private:
    /// Where a buffer begins in the other kind of address, and its size.
    struct Counterpart {
        std::uint64_t start = 0;
        std::uint64_t bytes = 0;
    };
    using Translation = std::map<std::uint64_t, Counterpart>;

    static std::uint64_t translate(const Translation &translation, std::uint64_t address);

    Translation m_toDevice;
    Translation m_toPortable;
    std::map<std::tuple<const DeviceBuffer *, std::int64_t, std::int64_t>,
             std::unique_ptr<DeviceBuffer>>
        m_parts;
};

} // namespace kwb
