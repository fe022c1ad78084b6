#pragma once

#include "worker/execution/Backend.h"
#include "worker/references/Filler.h"

#include <functional>

namespace kwb {

class AddressMap;
class ComparisonRecord;

/// The device buffers that a set of launches works on. Data moves in blocks, so the host never
/// holds a whole buffer.
class BufferSet
{
public:
    /// One buffer's plan, the source of its initial contents, and its device memory.
    struct Buffer {
        std::string name;
        BufferPlan plan; ///< has the real count, even for a fill such as primes()
        std::unique_ptr<Filler> filler;
        std::unique_ptr<DeviceBuffer> memory;
        std::unique_ptr<DeviceBuffer> initialCopy; ///< set by keepInitialCopies()
        bool writable = false;                     ///< some kernel may write to the buffer
        bool isSwapped = false; ///< the buffer trades its memory with another between steps
        /// The buffer whose initial contents `memory` started with. Only a swap makes it another.
        const Buffer *origin = nullptr;
        ComparisonRecord *record = nullptr; ///< if set, a check notes there what it finds

        /// Names one value for a message, as in "particles[7].mass".
        std::string elementText(std::int64_t element, const Lane &lane) const;
        /// Copies the buffer to the host a block at a time, leaving out the padding elements at its
        /// end. For each block, calls `visit(indexOfFirstElement, bytes)`. Stops after `most`
        /// elements.
        void forEachBlock(const std::function<void(std::int64_t, std::span<char>)> &visit,
                          std::int64_t most = INT64_MAX) const;
        /// Copies the buffer into a blob, with the padding elements at its end.
        Blob toBlob() const;
    };

    using Allocator =
        std::function<std::unique_ptr<DeviceBuffer>(const Buffer &, std::int64_t bytes)>;

    /// Works out the size of each buffer, which for contents such as a list of primes means
    /// computing them. Allocates no device memory yet.
    BufferSet(const std::vector<BufferPlan> &plans, std::uint64_t seed);

    /// Gets each buffer's device memory from `allocator`, and fills the buffer.
    void allocate(const Allocator &allocator);
    /// Keeps a copy of each writable buffer on the device, which restore() can copy back far faster
    /// than it could fill the buffer again.
    void keepInitialCopies(const Allocator &allocator);
    /// Puts back the initial contents of the buffers that a kernel can write.
    void restore();
    /// Exchanges the memory of two buffers of one size. Arguments must then be bound again.
    void swap(const Swap &names);

    Buffer &operator[](std::string_view name);
    const std::vector<Buffer> &all() const { return m_buffers; }
    std::int64_t bytes() const;
    /// The buffers' addresses and sub-buffers. Null until the buffers are allocated.
    AddressMap *addresses() const { return m_addresses.get(); }

private:
    std::vector<Buffer> m_buffers;
    std::shared_ptr<AddressMap> m_addresses;
};

} // namespace kwb
