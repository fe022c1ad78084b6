#include "worker/execution/AddressMap.h"

#include "common/model/StoredPointers.h"

#include <cstring>

namespace kwb {
namespace {

/// Device memory that holds pointers. The host reads and writes them as portable addresses.
class TranslatingBuffer : public DeviceBuffer
{
public:
    TranslatingBuffer(std::unique_ptr<DeviceBuffer> memory, std::int64_t bytes,
                      const BufferPlan &plan, const AddressMap &addresses)
        : m_memory(std::move(memory)), m_bytes(bytes), m_places(pointerPlacesIn(plan)),
          m_addresses(addresses)
    {}

    void write(std::int64_t offset, std::span<const char> bytes) override
    {
        // A pointer that straddles an end of the range is completed with the bytes beyond that end.
        const auto [begin, end] = widened(offset, std::ssize(bytes));
        const std::int64_t lead = offset - begin;
        std::vector<char> block(end - begin);
        read(begin, std::span(block).first(lead));
        read(offset + std::ssize(bytes), std::span(block).subspan(lead + bytes.size()));
        std::ranges::copy(bytes, block.begin() + lead);
        m_memory->write(begin, translated<&AddressMap::toDevice>(block, begin));
    }

    void read(std::int64_t offset, std::span<char> bytes) const override
    {
        if (bytes.empty())
            return;
        const auto [begin, end] = widened(offset, std::ssize(bytes));
        std::vector<char> block(end - begin);
        m_memory->read(begin, block);
        block = translated<&AddressMap::toPortable>(block, begin);
        std::copy_n(block.begin() + (offset - begin), bytes.size(), bytes.begin());
    }

    void clear() override { m_memory->clear(); }
    void copyFrom(const DeviceBuffer &sameSize) override { m_memory->copyFrom(sameSize); }
    std::unique_ptr<DeviceBuffer> part(std::int64_t offset, std::int64_t bytes) override
    {
        return m_memory->part(offset, bytes);
    }
    std::int64_t partAlignment() const override { return m_memory->partAlignment(); }
    std::uint64_t deviceAddress() const override { return m_memory->deviceAddress(); }
    DeviceBuffer &storage() const override { return *m_memory; }

private:
    /// The beginning and the end of a range, moved outwards so that they cut no pointer.
    std::pair<std::int64_t, std::int64_t> widened(std::int64_t offset, std::int64_t size) const
    {
        std::int64_t begin = offset;
        std::int64_t end = offset + size;
        for (const Relocation &place : m_places) {
            for (const std::int64_t edge : {offset, offset + size}) {
                forEachPointer(place, edge - pointerBytes + 1,
                               std::min(edge + pointerBytes - 1, m_bytes),
                               [&](std::int64_t position, std::int64_t) {
                                   begin = std::min(begin, position);
                                   end = std::max(end, position + pointerBytes);
                               });
            }
        }
        return {begin, end};
    }

    template <std::uint64_t (AddressMap::*translate)(std::uint64_t) const>
    std::vector<char> translated(const std::vector<char> &block, std::int64_t begin) const
    {
        std::vector<char> result = block;
        for (const Relocation &place : m_places) {
            forEachPointer(place, begin, begin + std::ssize(block),
                           [&](std::int64_t position, std::int64_t) {
                               std::uint64_t address = 0;
                               std::memcpy(&address, &block[position - begin], sizeof address);
                               address = (m_addresses.*translate)(address);
                               std::memcpy(&result[position - begin], &address, sizeof address);
                           });
        }
        return result;
    }

    std::unique_ptr<DeviceBuffer> m_memory;
    std::int64_t m_bytes;
    std::vector<Relocation> m_places;
    const AddressMap &m_addresses;
};

} // namespace

void AddressMap::add(const BufferPlan &plan, std::int64_t bytes,
                     std::unique_ptr<DeviceBuffer> &memory)
{
    if (plan.number == 0)
        return;
    const std::uint64_t portable = portableAddress(plan.number, 0);
    if (const std::uint64_t address = memory->deviceAddress(); address != 0) {
        // A diagnosis removes padding, and a pointer to the padding then leads past the end.
        m_toDevice[portable] = {address, portableAddress(1, 0) - 1};
        m_toPortable[address] = {portable, plan.image ? 0 : static_cast<std::uint64_t>(bytes)};
    }
    if (holdsPointers(plan))
        memory = std::make_unique<TranslatingBuffer>(std::move(memory), bytes, plan, *this);
}

void AddressMap::exchange(int first, int second)
{
    const auto one = m_toDevice.find(portableAddress(first, 0));
    const auto other = m_toDevice.find(portableAddress(second, 0));
    if (one == m_toDevice.end() || other == m_toDevice.end())
        return;
    std::swap(m_toPortable[one->second.start].start, m_toPortable[other->second.start].start);
    std::swap(one->second, other->second);
}

std::uint64_t AddressMap::translate(const Translation &translation, std::uint64_t address)
{
    const auto next = translation.upper_bound(address);
    if (next == translation.begin())
        return address;
    const auto &[start, other] = *std::prev(next);
    return address - start <= other.bytes ? other.start + (address - start) : address;
}

std::uint64_t AddressMap::toDevice(std::uint64_t portable) const
{
    return translate(m_toDevice, portable);
}

std::uint64_t AddressMap::toPortable(std::uint64_t address) const
{
    return translate(m_toPortable, address);
}

DeviceBuffer *AddressMap::partOf(DeviceBuffer &memory, std::int64_t offset, std::int64_t bytes)
{
    std::unique_ptr<DeviceBuffer> &part = m_parts[{&memory, offset, bytes}];
    if (!part)
        part = memory.part(offset, bytes);
    return part.get();
}

} // namespace kwb
