#include "worker/ptx/CheckReader.h"

#include "common/model/Remedies.h"
#include "worker/faults/SumRules.h"
#include "worker/ptx/SurfaceMessages.h"
#include "worker/ptx/WarpMessages.h"

#include <algorithm>
#include <bit>

namespace kwb {
namespace {

using Kind = CheckSite::Kind;

/// Returns one of the three 64-bit details of a fault, such as an operand or an offset. The GPU
/// stores each detail as two 32-bit halves.
U64 detailOf(const SiteRecord &record, std::size_t index)
{
    return record.halves[2 * index + 1] << 32 | static_cast<U32>(record.halves[2 * index]);
}

/// Describes the operation in optimised code that made a NaN or an infinity.
std::pair<Fault, FaultMessage> describeOrigin(const CheckSite &site, FloatFault fault,
                                              const std::array<double, 3> &values)
{
    constexpr unsigned lastTwo = 0b110;
    // NVIDIA's logarithms compute x * inf + inf to get their special results.
    if (fault == FloatFault::Invalid && site.constantOperands == lastTwo)
        return {Fault::FpInvalid,
                {"The logarithm of a negative number gave NaN.",
                 site.operation.describe(fault, {}).advice}};
    if (site.constantOperands == 0 ||
        (fault == FloatFault::Invalid && !site.operation.name.empty())) {
        FaultMessage message = site.operation.describe(fault, values);
        message.advice +=
            " The code is optimised, so the operation may be a step of a math function.";
        return {toFault(fault), message};
    }
    if (fault == FloatFault::Invalid)
        return {Fault::FpInvalid,
                {"This line gave NaN as a constant, as pow() does for a negative base.",
                 "Keep the arguments inside the function's domain."}};
    const bool isNegative = site.operation.name.empty() && values[0] < 0;
    return {
        isNegative ? Fault::FpDivByZero : Fault::FpOverflow,
        {.message = std::string("This line gave infinity as a constant, as ") +
                    (isNegative ? "log() does for zero." : "exp() does for a large argument."),
         .advice =
             "Keep the arguments inside the function's range. If the infinity is meant, allow it.",
         .severity = Severity::Warning,
         .remedies = {tryOption("allow-non-finite")}}};
}

/// `region` is null if the address is not near any region.
std::pair<Fault, FaultMessage> describeAccess(const CheckSite &site, AccessFault fault,
                                              const Region *region, std::int64_t offset)
{
    if (fault == AccessFault::OutOfBounds)
        return {Fault::OutOfBounds, outOfBounds(region, offset, site.size, site.writes)};
    if (fault == AccessFault::WritesConstant)
        return {Fault::UndefinedBehaviour,
                {"Writes to constant memory.", "A kernel can only read a __constant__ variable. "
                                               "Make it __device__, or write to a buffer."}};
    if (fault == AccessFault::AtomicOnLocal)
        return {Fault::UndefinedBehaviour,
                {"Applies an atomic function to a thread's own variable.",
                 "Atomic functions work only on global and shared memory. Update the variable "
                 "directly."}};
    FaultMessage message =
        misaligned(region ? *region : Region{"memory"}, region ? offset : offset % site.size,
                   site.size, site.size, site.writes);
    message.advice = "A pointer cast to a wider type must be aligned for that type. Access the "
                     "elements one by one, or keep the offset a multiple of the type's size.";
    return {Fault::Misaligned, message};
}

FaultMessage describeShift(const CheckSite &site, U64 value, std::int64_t count)
{
    const bool isSigned = site.operation.type == Scalar::Long;
    return badShift(Api::Cuda,
                    isSigned ? std::to_string(static_cast<std::int64_t>(value))
                             : std::to_string(value),
                    site.operation.name, count, 8 * std::int64_t{site.size},
                    count >= site.widenedFrom && count < 64);
}

/// Whether a record of an Origin site has a fault whose result the kernel stored. An infinite
/// constant is not blamed if it only went into a NaN.
bool isStoredOrigin(const CheckSite &site, std::span<const SiteRecord> records, std::size_t index)
{
    const SiteRecord &stores = records[index - index % recordsPerSite];
    return index % recordsPerSite != 0 && stores.count > 0 &&
           (site.constantOperands == 0 || detailOf(stores, 0) == 0);
}

} // namespace

CheckReader::CheckReader(const InsertedChecks &checks, const LaunchPlan &launch,
                         std::vector<Region> arguments, FaultLog &log,
                         std::vector<Region> behindPointers)
    : m_checks(checks), m_launch(launch), m_arguments(std::move(arguments)),
      m_behindPointers(std::move(behindPointers)), m_log(log),
      m_sync(launch, Api::Cuda, log, [&checks](int site) { return checks.sites.at(site).place; })
{}

WorkItemId CheckReader::workItemOf(const CheckState &state, U32 thread) const
{
    const std::int64_t size = volume(m_launch.local);
    return {static_cast<std::int64_t>(state.firstBlock) + thread / size,
            static_cast<int>(thread % size)};
}

/// PTX arrays have no element type, so the size of the access is taken as the size of an element.
Region CheckReader::regionOf(const CheckState &state, U64 number, int elementBytes) const
{
    if (number < m_arguments.size())
        return m_arguments[number];
    if (const std::size_t before = m_arguments.size() + m_checks.variables.size(); number >= before)
        return m_behindPointers.at(number - before);
    return {m_checks.variables.at(number - m_arguments.size()).name,
            static_cast<std::int64_t>(state.regions[number].bytes), elementBytes};
}

void CheckReader::logFault(const CheckState &state, const CheckSite &site, const SiteRecord &record,
                           int recordIndex)
{
    const auto first = static_cast<std::int64_t>(detailOf(record, 0));
    const U64 second = detailOf(record, 1);
    const std::optional<Region> region =
        (site.kind == Kind::Access || site.kind == Kind::Poison) && second != anyRegion
            ? std::optional(regionOf(state, second, site.size))
            : std::nullopt;
    Fault fault = Fault::Uninitialised;
    FaultMessage message;
    const auto floatFault = static_cast<FloatFault>(recordIndex + 1);
    const std::array floats{std::bit_cast<double>(first), std::bit_cast<double>(second),
                            std::bit_cast<double>(detailOf(record, 2))};
    if (site.kind == Kind::Float) {
        fault = toFault(floatFault);
        message = site.operation.describe(floatFault, floats);
    } else if (site.kind == Kind::Origin) {
        std::tie(fault, message) = describeOrigin(site, floatFault, floats);
    } else if (site.kind == Kind::Integer) {
        fault = second == 0 ? Fault::IntegerDivByZero : Fault::IntegerOverflow;
        message = site.operation.describe(first, static_cast<std::int64_t>(second));
    } else if (site.kind == Kind::Access) {
        const Region inFrame{"a local array", static_cast<std::int64_t>(detailOf(record, 2)),
                             site.size};
        const Region *unnamed = inFrame.bytes > 0 ? &inFrame : nullptr;
        std::tie(fault, message) = describeAccess(site, static_cast<AccessFault>(recordIndex),
                                                  region ? &*region : unnamed, first);
    } else if (site.kind == Kind::Shift) {
        fault = Fault::ShiftOutOfRange;
        message = describeShift(site, detailOf(record, 0), static_cast<std::int64_t>(second));
    } else if (site.kind == Kind::Warp) {
        fault = Fault::WarpMask;
        message = warpFault(site.operation.name, static_cast<WarpFault>(recordIndex),
                            {detailOf(record, 0), second, detailOf(record, 2)});
    } else if (site.kind == Kind::Surface) {
        const U64 rest = detailOf(record, 2);
        fault = recordIndex == 0 ? Fault::OutOfBounds : Fault::Misaligned;
        message = surfaceFault(
            m_surfaces.at(second), site, fault,
            {static_cast<int>(first), static_cast<int>(rest), static_cast<int>(rest >> 32)});
    } else if (site.kind == Kind::Loop) {
        fault = Fault::Hang;
        message =
            site.isVolatile ? endlessWait(first, "a value in memory", false) : endlessLoop(first);
    } else {
        message = uninitialised(region ? region->textAt(first) : "a variable", region.has_value());
    }
    m_log.add(fault, site.place, workItemOf(state, ~record.lowestThread).globalId(m_launch),
              message, site.taint,
              site.kind == Kind::Loop ? 1 : static_cast<std::int64_t>(record.count));
}

void CheckReader::readRecords(const CheckState &state, std::span<const SiteRecord> records,
                              bool looksForHang)
{
    std::vector<std::size_t> used;
    for (std::size_t i = 0; i < records.size(); ++i) {
        if (records[i].count > 0)
            used.push_back(i);
    }
    std::ranges::sort(used, {}, [&](std::size_t i) { return records[i].order; });

    // The outermost of the loops that still iterated in the second half of the time allowed is the
    // endless one. A loop around that one is stuck in a single iteration, and a loop inside it ends
    // and starts again.
    std::optional<std::size_t> stuck;
    const auto siteOf = [&](std::size_t i) -> const CheckSite & {
        return m_checks.sites.at(i / recordsPerSite);
    };
    // Lanes that wait for a lane in an endless loop are not at fault.
    const bool isLooping =
        std::ranges::any_of(used, [&](std::size_t i) { return siteOf(i).kind == Kind::Loop; });
    for (const std::size_t i : used) {
        const bool waits = siteOf(i).kind == Kind::Warp &&
                           static_cast<WarpFault>(i % recordsPerSite) == WarpFault::NeverArrives;
        if ((waits && isLooping) ||
            (siteOf(i).kind == Kind::Origin && !isStoredOrigin(siteOf(i), records, i)))
            continue;
        if (siteOf(i).kind != Kind::Loop)
            logFault(state, siteOf(i), records[i], static_cast<int>(i % recordsPerSite));
        else if (!stuck || siteOf(i).nesting < siteOf(*stuck).nesting)
            stuck = i;
    }
    if (stuck && looksForHang && state.stopped != 0)
        logFault(state, siteOf(*stuck), records[*stuck], 0);
}

void CheckReader::readFault(const CheckState &state, U32 site, int recordIndex,
                            const std::array<std::uint64_t, 3> &details)
{
    const Kind kind = m_checks.sites.at(site).kind;
    if (kind == Kind::Loop || kind == Kind::Undefined || kind == Kind::Sum ||
        (kind == Kind::Origin && recordIndex == 0))
        return;
    SiteRecord record{.count = 1, .lowestThread = ~0U};
    for (std::size_t half = 0; half < 2 * details.size(); ++half)
        record.halves[half] = static_cast<U32>(details[half / 2] >> half % 2 * 32);
    logFault(state, m_checks.sites[site], record, recordIndex);
}

void CheckReader::readSums(const CheckState &state, std::span<const SiteRecord> records)
{
    for (std::size_t number = 0; number < m_checks.sites.size() && !records.empty(); ++number) {
        const CheckSite &site = m_checks.sites[number];
        if (site.kind != Kind::Sum)
            continue;
        const SiteRecord &stalls = records[number * recordsPerSite];
        Sum &sum = m_sums[site.sum];
        sum.additions += records[number * recordsPerSite + 1].count;
        sum.stalls += stalls.count;
        if (stalls.count > 0)
            sum.reports.push_back(
                {site.place, workItemOf(state, ~stalls.lowestThread).globalId(m_launch),
                 stalledSum(std::bit_cast<double>(detailOf(stalls, 0)),
                            std::bit_cast<double>(detailOf(stalls, 1)), detailOf(stalls, 2) != 0),
                 static_cast<std::int64_t>(stalls.count)});
    }
}

void CheckReader::reportStalledSums()
{
    for (const auto &[number, sum] : m_sums) {
        if (static_cast<double>(sum.stalls) <= minStallShare * static_cast<double>(sum.additions))
            continue;
        for (const Stalls &each : sum.reports)
            m_log.add(Fault::FpAbsorption, each.place, each.workItem, each.message, 0, each.count);
    }
}

void CheckReader::readTrace(const CheckState &state, std::span<const TraceRecord> trace)
{
    RaceDetector &races = m_sync.raceDetector();
    for (const TraceRecord &record : trace) {
        const CheckSite &site = m_checks.sites.at(record.site);
        const WorkItemId workItem = workItemOf(state, record.thread);
        const auto number = static_cast<int>(record.site);
        if (site.kind == Kind::Access || site.kind == Kind::Surface) {
            m_sync.access({workItem, number, record.address, site.size, record.inShared != 0,
                           site.writes, site.isAtomic, site.isVolatile,
                           record.changes != 0 || site.isAtomic, record.value},
                          [&] {
                              if (site.kind == Kind::Surface)
                                  return tracedPixelText(m_surfaces.at(record.region),
                                                         record.address);
                              return regionOf(state, record.region, site.size)
                                  .textAt(static_cast<std::int64_t>(
                                      record.address - state.regions[record.region].address));
                          });
        } else if (site.kind == Kind::Barrier) {
            m_sync.barrier(workItem, number);
        } else if (site.kind == Kind::WarpBarrier) {
            races.warpBarrier(workItem);
        } else if (site.kind == Kind::Fence) {
            races.fence(workItem);
        } else if (site.kind == Kind::PartialBarrier) {
            races.barrier(workItem);
        } else { // A Signal acts as a fence followed by an atomic write.
            races.fence(workItem);
            races.access({.workItem = workItem, .writes = true, .isAtomic = true});
        }
    }
}

void CheckReader::endGroups(std::int64_t first, std::int64_t count)
{
    for (std::int64_t group = first; group < first + count; ++group)
        m_sync.endGroup(group);
}

} // namespace kwb
