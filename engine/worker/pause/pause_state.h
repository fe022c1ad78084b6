// The buffer in which a pausable kernel keeps its saved state, and the host's part in pausing.
//
// The buffer starts with a PauseHeader. A table with an entry for each work-group of the chunk
// follows, and then the slots. A group takes a slot only when it pauses, and a group that finds the
// deadline passed does not start. So the slots need to hold only the groups that run at once.
#pragma once

#include <algorithm>
#include <cstdint>

namespace kwb {

/// The host writes the header before each launch, and reads it afterwards.
struct alignas(16) PauseHeader {
    enum Fault : std::uint32_t { NoFault, NoFreeSlot, MemoryMoved };
    static constexpr std::uint32_t noGroup = UINT32_MAX;

    std::uint32_t sliceNanoseconds = 0; ///< from the first group's start to the deadline
    std::uint32_t launchNumber = 0;
    std::uint32_t mustStart = 0; ///< groups with a lower index start even after the deadline
    std::uint32_t slotCount = 0;
    std::uint64_t slotsOffset = 0;
    std::uint64_t slotBytes = 0;

    // The kernel writes these.
    std::uint32_t startTime = 0;
    std::uint32_t nextSlot = 0;
    std::uint32_t pausedGroups = 0;
    std::uint32_t firstUnstarted = noGroup;
    std::uint32_t fault = NoFault;
};

/// Sizes the buffer, and gives the header for each launch. Clear the whole buffer once. For each
/// chunk, clear its first tableBytes(), and launch the same grid until isFinished().
class PauseSchedule
{
public:
    static constexpr std::uint64_t entryBytes = 16;
    /// The most groups in a chunk. NVIDIA's OpenCL may turn a larger grid into several launches.
    static constexpr std::uint64_t maxGroups = 65535;

    /// `groups` is the size of the whole launch, and the device runs `groupsAtOnce` at a time. With
    /// a slice of under 0.1 ms, the kernel pauses as often as it can.
    PauseSchedule(std::uint64_t groups, std::uint64_t groupsAtOnce, std::uint64_t groupBytes,
                  double sliceMs)
        : m_groupsAtOnce(static_cast<std::uint32_t>(groupsAtOnce))
    {
        groups = std::min(groups, maxGroups);
        // The kernel compares times of 32 bits, which are enough for a second.
        m_header.sliceNanoseconds =
            sliceMs < 0.1 ? 0 : static_cast<std::uint32_t>(std::min(sliceMs, 1000.0) * 1e6);
        // A resumed group keeps its slot to the end of the launch, and a new one may take its place
        // on the device.
        m_header.slotCount = static_cast<std::uint32_t>(std::min(groups, 2 * groupsAtOnce));
        m_header.slotsOffset = sizeof(PauseHeader) + groups * entryBytes;
        m_header.slotBytes = groupBytes;
        m_header.launchNumber = 1;
    }

    std::uint64_t tableBytes() const { return m_header.slotsOffset; }
    std::uint64_t bytes() const { return tableBytes() + m_header.slotCount * m_header.slotBytes; }

    PauseHeader firstLaunch() { return launchFrom(0, 0); }
    PauseHeader launchAfter(const PauseHeader &ended)
    {
        return launchFrom(ended.firstUnstarted == PauseHeader::noGroup ? 0 : ended.firstUnstarted,
                          ended.pausedGroups);
    }
    static bool isFinished(const PauseHeader &ended)
    {
        return ended.pausedGroups == 0 && ended.firstUnstarted == PauseHeader::noGroup;
    }

private:
    /// Enough groups always start to fill the device, since a running group may wait for them.
    PauseHeader launchFrom(std::uint32_t firstUnstarted, std::uint32_t paused)
    {
        ++m_header.launchNumber;
        m_header.mustStart = firstUnstarted + m_groupsAtOnce - std::min(paused, m_groupsAtOnce);
        return m_header;
    }

    std::uint32_t m_groupsAtOnce;
    PauseHeader m_header;
};

} // namespace kwb
