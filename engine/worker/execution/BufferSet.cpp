#include "worker/execution/BufferSet.h"

#include "common/data/Blobs.h"
#include "common/model/Lists.h"
#include "common/model/Pixels.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "worker/execution/AddressMap.h"

#include <stdexcept>

namespace kwb {
namespace {

using BlockVisitor = std::function<void(std::int64_t, std::span<char>)>;

/// Calls `visit` for consecutive blocks of elements, with host memory of the size of each block.
void visitInBlocks(std::int64_t count, std::int64_t elementBytes, const BlockVisitor &visit)
{
    constexpr std::int64_t blockBytes = std::int64_t{4} << 20;
    const std::int64_t perBlock = std::min(count, ceilDiv(blockBytes, elementBytes));
    std::vector<char> block(perBlock * elementBytes);
    for (std::int64_t first = 0; first < count; first += perBlock)
        visit(first, std::span(block).first(std::min(perBlock, count - first) * elementBytes));
}

/// Neither API can allocate an empty buffer, so each buffer gets at least one element.
std::int64_t allocatedBytes(const BufferPlan &plan)
{
    return std::max(plan.bytes(), plan.type.size);
}

void fill(const BufferSet::Buffer &buffer)
{
    if (buffer.filler->isAllZero())
        return buffer.memory->clear();
    const BufferPlan &plan = buffer.plan;
    visitInBlocks(plan.count + plan.padding, plan.type.size,
                  [&](std::int64_t first, std::span<char> block) {
                      buffer.filler->write(first, block);
                      buffer.memory->write(first * plan.type.size, block);
                  });
}

/// Call this after two buffers have exchanged their memory. Pointers in other buffers then follow
/// the names, as arguments do. Pointers in the two buffers keep their targets.
void keepPointersAcrossSwap(std::vector<BufferSet::Buffer> &buffers, const Swap &names,
                            AddressMap &addresses)
{
    const BufferPlan &first = findNamed(buffers, names.first)->plan;
    const BufferPlan &second = findNamed(buffers, names.second)->plan;
    if (first.number == 0)
        return;
    for (BufferSet::Buffer &buffer : buffers) {
        // A copy on the device would bring back the addresses from before the swap.
        if (holdsPointers(buffer.plan))
            buffer.initialCopy.reset();
        buffer.writable = buffer.writable ||
                          contains(first.pointers, buffer.name, &Relocation::buffer) ||
                          contains(second.pointers, buffer.name, &Relocation::buffer);
        if (!swapMovesPointersIn(buffer.plan, names))
            continue;
        const BufferPlan &plan = buffer.plan;
        visitInBlocks(plan.count + plan.padding, plan.type.size,
                      [&](std::int64_t element, std::span<char> block) {
                          buffer.memory->read(element * plan.type.size, block);
                          addresses.exchange(first.number, second.number);
                          buffer.memory->write(element * plan.type.size, block);
                          addresses.exchange(first.number, second.number);
                      });
    }
    addresses.exchange(first.number, second.number);
}

} // namespace

std::string BufferSet::Buffer::elementText(std::int64_t element, const Lane &lane) const
{
    return name + positionText(plan.image, element) + (lane.name.empty() ? "" : '.' + lane.name);
}

void BufferSet::Buffer::forEachBlock(const BlockVisitor &visit, std::int64_t most) const
{
    visitInBlocks(std::min(plan.count, most), plan.type.size,
                  [&](std::int64_t first, std::span<char> block) {
                      memory->read(first * plan.type.size, block);
                      visit(first, block);
                  });
}

Blob BufferSet::Buffer::toBlob() const
{
    BlobWriter writer("buffer '" + name + "'", plan.bytes());
    visitInBlocks(plan.count + plan.padding, plan.type.size,
                  [&](std::int64_t first, std::span<char> block) {
                      memory->read(first * plan.type.size, block);
                      writer.append({block.data(), block.size()});
                  });
    return writer.finish();
}

BufferSet::BufferSet(const std::vector<BufferPlan> &plans, std::uint64_t seed)
{
    m_buffers.reserve(plans.size()); // Each filler refers to its buffer's plan.
    for (const BufferPlan &plan : plans) {
        Buffer &buffer = m_buffers.emplace_back(Buffer{plan.name, plan});
        buffer.origin = &buffer;
        buffer.filler = std::make_unique<Filler>(buffer.plan, seed);
        if (isGenerator(plan.fill.kind))
            buffer.plan.count = buffer.filler->generatedCount();
    }
    for (Buffer &buffer : m_buffers) {
        if (!buffer.plan.countFrom.empty())
            buffer.plan.count = (*this)[buffer.plan.countFrom].plan.count;
        for (const std::string &target : writableThrough(buffer.plan))
            (*this)[target].writable = true;
    }
}

void BufferSet::allocate(const Allocator &allocator)
{
    m_addresses = std::make_shared<AddressMap>();
    for (Buffer &buffer : m_buffers) {
        buffer.memory = allocator(buffer, allocatedBytes(buffer.plan));
        m_addresses->add(buffer.plan, allocatedBytes(buffer.plan), buffer.memory);
    }
    // Filling comes last, since a buffer's contents may include the addresses of the others.
    for (const Buffer &buffer : m_buffers)
        fill(buffer);
}

void BufferSet::keepInitialCopies(const Allocator &allocator)
{
    for (Buffer &buffer : m_buffers) {
        if ((buffer.writable || buffer.isSwapped) && !buffer.filler->isAllZero()) {
            buffer.initialCopy = allocator(buffer, allocatedBytes(buffer.plan));
            buffer.initialCopy->copyFrom(*buffer.memory);
        }
    }
}

void BufferSet::restore()
{
    for (Buffer &buffer : m_buffers) {
        buffer.origin = &buffer;
        if (buffer.initialCopy)
            buffer.memory->copyFrom(*buffer.initialCopy);
        else if (buffer.writable || buffer.isSwapped)
            fill(buffer);
    }
}

void BufferSet::swap(const Swap &names)
{
    std::swap((*this)[names.first].memory, (*this)[names.second].memory);
    std::swap((*this)[names.first].origin, (*this)[names.second].origin);
    keepPointersAcrossSwap(m_buffers, names, *m_addresses);
}

BufferSet::Buffer &BufferSet::operator[](std::string_view name)
{
    if (Buffer *buffer = findNamed(m_buffers, name))
        return *buffer;
    throw std::invalid_argument("the plan has no buffer named " + std::string(name));
}

std::int64_t BufferSet::bytes() const
{
    std::int64_t total = 0;
    for (const Buffer &buffer : m_buffers)
        total += buffer.plan.bytes();
    return total;
}

} // namespace kwb
