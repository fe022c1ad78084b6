#pragma once

#include "watch/cuda/DeviceMemory.h"

namespace kwb {

/// Device memory for the copies of launches' inputs. A crash makes a context unusable, but memory
/// that was exported as a handle stays intact, and another process can still read it. That makes it
/// unnecessary to bring each launch's inputs to the host.
class CopyArena
{
public:
    /// The place of one copy.
    struct Copy {
        CUdeviceptr address = 0;
        std::size_t slab = 0;
        std::optional<std::uint64_t> epoch; ///< when it was made; empty if it is out of date
    };

    explicit CopyArena(CUdevice device) : m_device(device) {}
    ~CopyArena() { clear(); }
    CopyArena(const CopyArena &) = delete;
    CopyArena &operator=(const CopyArena &) = delete;

    /// Finds or makes a place for each source. Places that were given earlier may become invalid.
    /// Throws CannotSave.
    std::vector<Copy *> placesFor(std::span<const SourceRange> sources);
    void clear();
    /// Any thread may call this.
    std::size_t bytes() const { return m_bytes; }
    /// Whether an address lies in the arena. A stale pointer of the program's may do so.
    bool contains(CUdeviceptr pointer) const;

    /// Has a helper process write the copies into existing files of the right size. Throws
    /// CannotSave.
    void rescue(Reporter &reporter, std::span<Copy *const> copies,
                std::span<const RegionRecord> regions) const;

private:
    struct Slab {
        CUdeviceptr address = 0;
        std::size_t bytes = 0;
        std::size_t used = 0;
        std::optional<SystemHandle> exported;
    };

    void addSlab(std::size_t bytes);

    CUdevice m_device;
    std::vector<Slab> m_slabs;
    std::atomic<std::size_t> m_bytes = 0;
    std::map<std::pair<std::uint64_t, std::int64_t>, Copy> m_copies;
};

} // namespace kwb
