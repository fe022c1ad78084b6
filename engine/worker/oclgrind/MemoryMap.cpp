#include "worker/oclgrind/MemoryMap.h"
#include "worker/oclgrind/OclgrindHeaders.h"

namespace kwb {

std::span<Taint> MemoryMap::Spot::taints(std::size_t size) const
{
    if (!allocation || allocation->taints.empty())
        return {};
    return std::span(allocation->taints).subspan(offset, size);
}

MemoryMap::Allocation &MemoryMap::allocate(const oclgrind::Memory *memory, std::size_t address,
                                           std::size_t bytes)
{
    const unsigned space = memory->getAddressSpace();
    if (space == oclgrind::AddrSpaceGlobal)
        m_global = memory;
    std::vector<Allocation> &all = m_memories[memory];
    const std::size_t number = memory->extractBuffer(address);
    all.resize(std::max(all.size(), number + 1));
    all[number].region = nullptr;
    all[number].taints.assign(memory == m_global ? 0 : bytes,
                              space == oclgrind::AddrSpaceLocal ? unset : 0);
    return all[number];
}

/// An address is an allocation's number in its high bits and an offset in the rest, so a negative
/// offset looks like a huge one into the allocation before.
MemoryMap::Spot MemoryMap::find(const oclgrind::Memory *memory, std::size_t address)
{
    const std::size_t half = memory->extractOffset(~std::size_t()) / 2 + 1;
    const std::size_t number = memory->extractBuffer(address + half);
    std::vector<Allocation> &all = m_memories[memory];
    return {number < all.size() ? &all[number] : nullptr,
            static_cast<std::int64_t>(memory->extractOffset(address + half) - half)};
}

void MemoryMap::endGroup()
{
    std::erase_if(m_memories, [this](const auto &entry) { return entry.first != m_global; });
}

} // namespace kwb
