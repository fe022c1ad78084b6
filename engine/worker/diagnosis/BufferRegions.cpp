#include "worker/diagnosis/BufferRegions.h"

#include "common/data/Blobs.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Names the part of a buffer that starts at byte `origin`, as in "(data + 64)".
std::string partName(const BufferPlan &buffer, std::int64_t origin)
{
    const std::int64_t size = buffer.type.size;
    return origin % size == 0 ? fmt::format("({} + {})", buffer.name, origin / size)
                              : fmt::format("({} + bytes({}))", buffer.name, origin);
}

PlacedRegion wholeRegionOf(const BufferSet::Buffer &buffer)
{
    return {{buffer.name, buffer.plan.bytes(), buffer.plan.type.size, true},
            buffer.memory->deviceAddress(),
            buffer.writable};
}

/// A range of a buffer's bytes, and the arguments that lie in it.
struct SharedRange {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::vector<Argument *> arguments;
};

/// The ranges that the arguments cover in a buffer of `bytes`. Ranges that overlap are joined.
std::vector<SharedRange> rangesOf(std::vector<Argument *> arguments, std::int64_t bytes)
{
    std::ranges::sort(arguments, {}, &Argument::offset);
    std::vector<SharedRange> ranges;
    for (Argument *argument : arguments) {
        if (ranges.empty() || argument->offset >= ranges.back().end)
            ranges.push_back({argument->offset});
        const std::int64_t size = argument->partBytes.value_or(bytes - argument->offset);
        ranges.back().end = std::max(ranges.back().end, argument->offset + size);
        ranges.back().arguments.push_back(argument);
    }
    return ranges;
}

BufferPlan copyOfRange(const BufferSet::Buffer &whole, const SharedRange &range)
{
    const std::int64_t size = whole.plan.type.size;
    const std::int64_t first = range.begin / size;
    std::string bytes((ceilDiv(range.end, size) - first) * size, '\0');
    whole.filler->write(first, bytes);
    const bool holdsElements = range.begin % size == 0 && range.end % size == 0;
    BufferPlan part{partName(whole.plan, range.begin),
                    holdsElements ? whole.plan.type : DataType::fromScalar(Scalar::UChar)};
    part.count = (range.end - range.begin) / part.type.size;
    part.fill = {
        FillKind::Data, {}, blobOf(bytes.substr(range.begin % size, range.end - range.begin))};
    return part;
}

} // namespace

PlacedRegion regionOfArgument(const Parameter &parameter, const Argument &argument,
                              BufferSet &buffers)
{
    if (parameter.kind == ParameterKind::Buffer && argument.kind != ArgumentKind::Buffer &&
        !argument.pointers.empty() && !argument.pointers.back().buffer.empty())
        return wholeRegionOf(buffers[argument.pointers.back().buffer]);
    if (argument.kind != ArgumentKind::Buffer || buffers[argument.buffer].plan.image)
        return {};
    const BufferSet::Buffer &buffer = buffers[argument.buffer];
    PlacedRegion placed = wholeRegionOf(buffer);
    if (argument.partBytes) {
        placed.region.name = partName(buffer.plan, argument.offset);
        placed.region.bytes = *argument.partBytes;
        placed.address += static_cast<std::uint64_t>(argument.offset);
    }
    return placed;
}

std::vector<PlacedRegion> regionsBehindPointers(const BufferSet &buffers)
{
    std::vector<PlacedRegion> regions;
    for (const BufferSet::Buffer &buffer : buffers.all()) {
        if (buffer.plan.number > 0 && !buffer.plan.image && !buffer.plan.variable)
            regions.push_back(wholeRegionOf(buffer));
    }
    return regions;
}

void separateSubBuffers(Plan &plan, std::uint64_t seed)
{
    std::vector<Argument> &arguments = plan.launches.at(0).arguments;
    if (std::ranges::none_of(arguments, isPartOfBuffer))
        return;
    std::vector<BufferPlan> exact = plan.buffers;
    for (BufferPlan &buffer : exact)
        buffer.padding = buffer.inBoundsPadding;
    const BufferSet sources(exact, seed);
    for (const BufferSet::Buffer &whole : sources.all()) {
        std::vector<Argument *> users;
        for (Argument &argument : arguments) {
            if (argument.kind == ArgumentKind::Buffer && argument.buffer == whole.name)
                users.push_back(&argument);
        }
        // A stored pointer may lead anywhere in the buffer.
        if (whole.plan.number > 0)
            continue;
        for (const SharedRange &range : rangesOf(users, whole.plan.bytes())) {
            if (range.end - range.begin == whole.plan.bytes())
                continue;
            plan.buffers.push_back(copyOfRange(whole, range));
            for (Argument *argument : range.arguments) {
                argument->buffer = plan.buffers.back().name;
                argument->offset -= range.begin;
            }
        }
    }
}

} // namespace kwb
