#include "worker/checks/RecordReader.h"

#include "common/model/IndexRanges.h"
#include "worker/faults/FunctionDomain.h"

namespace kwb {
namespace {

std::array<double, 3> numbersOf(const DeviceEvent &event, Scalar type)
{
    std::array<double, 3> numbers{};
    std::ranges::transform(event.values, numbers.begin(), [type](const std::uint64_t &bits) {
        return toDouble(load(type, reinterpret_cast<const char *>(&bits)));
    });
    return numbers;
}

/// Whether a fault counts only if the kernel uses the value that it gave.
bool needsUse(const SourceSite &site, Fault fault)
{
    if (site.kind == SourceSite::Kind::Pixel)
        return !site.writes;
    return site.kind >= SourceSite::Kind::Unset && fault != Fault::IntegerDivByZero;
}

} // namespace

void RecordReader::read(const DeviceState &state, std::span<const DeviceEvent> events)
{
    m_confirmed |= state.confirmed;
    for (std::size_t i = 0; i < state.records.size() && state.records[i].key != 0; ++i) {
        const DeviceRecord &record = state.records[i];
        if (i == m_faults.size())
            m_faults.push_back(
                {(record.key - 1) >> variantBits, (record.key - 1) % (1U << variantBits)});
        Occurrences &fault = m_faults[i];
        fault.count += record.count;
        if (record.highestIndex != 0) {
            const IndexRange range{std::int64_t{~record.lowestIndex} + INT32_MIN,
                                   std::int64_t{record.highestIndex} + INT32_MIN};
            extendRange(fault.indices, range);
        }
    }
    for (std::size_t i = 0; i < events.size(); ++i) {
        if (i < state.records.size() && state.records[i].count == 0)
            continue;
        std::optional<DeviceEvent> &first = m_faults.at(events[i].record).first;
        if (!first || events[i].item < first->item)
            first = events[i];
    }
}

bool RecordReader::isIntended(const Occurrences &fault) const
{
    const SourceSite &site = m_source.sites.at(fault.site);
    if (site.kind == SourceSite::Kind::Float) // Such as log(0.0f), for minus infinity.
        return site.isConstant && (fault.variant == static_cast<int>(FloatFault::Overflow) ||
                                   fault.variant == static_cast<int>(FloatFault::DivByZero));
    // A count that goes far beyond the width is a hash or a bit position.
    return site.kind == SourceSite::Kind::Shift &&
           fault.variant != static_cast<int>(ShiftVariant::Needs64Bits) &&
           std::ranges::any_of(m_faults, [&](const Occurrences &other) {
               return other.site == fault.site &&
                      other.variant == static_cast<int>(ShiftVariant::FarBeyondWidth);
           });
}

std::pair<Fault, FaultMessage> RecordReader::describeAccess(const Occurrences &fault) const
{
    const SourceSite &site = m_source.sites[fault.site];
    const std::size_t number = fault.variant % misalignedVariant;
    const Region &region = m_regions.at(number).region;
    const auto &[x, y, z] = fault.first->values;
    const auto offset = static_cast<std::int64_t>(x);
    if (site.kind == SourceSite::Kind::Unset)
        return {Fault::Uninitialised,
                uninitialised(number == 0 ? "a member" : region.textAt(offset),
                              m_regions[number].isLocal)};
    if (site.kind == SourceSite::Kind::Pixel)
        return {Fault::OutOfBounds,
                outsideImage(region,
                             {offset, static_cast<std::int64_t>(y), static_cast<std::int64_t>(z)},
                             site.writes)};
    if (site.kind == SourceSite::Kind::Lane)
        return {Fault::OutOfBounds, outsideVector(offset, site.size, site.writes)};
    if (site.kind == SourceSite::Kind::InnerIndex) {
        FaultMessage message = outsideInnerArray(region, offset, site.size, site.writes);
        message.severity = site.isInFirstRow ? Severity::Warning : Severity::Error;
        return {Fault::OutOfBounds, message};
    }
    if (fault.variant >= misalignedVariant)
        return {Fault::Misaligned,
                misaligned(region, offset, site.size, site.alignment, site.writes)};
    FaultMessage message =
        outOfBounds(number == 0 ? nullptr : &region, offset, site.size, site.writes);
    if (message.accessedRange)
        extendRange(message.accessedRange, fault.indices);
    return {Fault::OutOfBounds, message};
}

std::pair<Fault, FaultMessage> RecordReader::describe(const Occurrences &fault) const
{
    const SourceSite &site = m_source.sites[fault.site];
    const Operation &operation = site.operation;
    const auto a = static_cast<std::int64_t>(fault.first->values[0]);
    const auto b = static_cast<std::int64_t>(fault.first->values[1]);
    switch (site.kind) {
    case SourceSite::Kind::Float: {
        const FloatFault kind =
            fault.variant == 0 ? FloatFault::Invalid : static_cast<FloatFault>(fault.variant);
        return {toFault(kind), operation.describe(kind, numbersOf(*fault.first, operation.type))};
    }
    case SourceSite::Kind::Integer:
        return {fault.variant == 1 ? Fault::IntegerDivByZero : Fault::IntegerOverflow,
                operation.describe(a, b)};
    case SourceSite::Kind::Shift:
        return {Fault::ShiftOutOfRange,
                badShift(Api::OpenCl,
                         toText(load(operation.type, reinterpret_cast<const char *>(&a))),
                         operation.name, b, site.size,
                         fault.variant == static_cast<int>(ShiftVariant::Needs64Bits))};
    case SourceSite::Kind::Domain: {
        const FunctionDomain &domain = *FunctionDomain::find(operation.name);
        return {domain.fault,
                domain.describe(operation.text(numbersOf(*fault.first, operation.type)))};
    }
    default:
        return describeAccess(fault);
    }
}

FaultLog RecordReader::log() const
{
    FaultLog log = m_emptyLog;
    log.confirm(m_confirmed);
    for (std::size_t i = 0; i < m_faults.size(); ++i) {
        const Occurrences &fault = m_faults[i];
        if (!fault.first || isIntended(fault))
            continue;
        const SourceSite &site = m_source.sites[fault.site];
        const auto [kind, message] = describe(fault);
        const std::uint64_t item = fault.first->item;
        const auto [width, height] = m_shape.items;
        const Extent id{static_cast<std::int64_t>(item % width),
                        static_cast<std::int64_t>(item / width % height),
                        static_cast<std::int64_t>(item / width / height)};
        log.add(kind, site.place, id, message, needsUse(site, kind) ? Taint{1} << i % taintBits : 0,
                fault.count);
    }
    return log;
}

} // namespace kwb
