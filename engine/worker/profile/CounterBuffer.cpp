#include "worker/profile/CounterBuffer.h"

#include <numeric>

namespace kwb {
namespace {

constexpr std::int64_t maxNotedWarps = 1 << 20;
// A mean over 4,096 accesses is within 3% of the true mean even if they vary as much as it is
// large.
constexpr std::int64_t recordsPerSite = 4096;
constexpr std::int64_t fewestRecordsPerSite = 64;
constexpr std::int64_t recordsPerLaunch = 1 << 17;
constexpr std::int64_t maxTracedWarps = 2048;
constexpr std::int64_t eventsPerLaunch = 1 << 22;
/// Long work-items get more room than eventsPerLaunch, so that a few warps can be followed.
constexpr std::int64_t fewestTracedWarps = 8;
constexpr std::int64_t maxTraceEvents = 1 << 15;

template <class Value>
std::vector<Value> readValues(const DeviceBuffer &memory, std::int64_t offset, std::int64_t count)
{
    std::vector<Value> values(count);
    if (count > 0)
        memory.read(offset, {reinterpret_cast<char *>(values.data()), count * sizeof(Value)});
    return values;
}

template <class Value>
void writeValues(DeviceBuffer &memory, std::int64_t offset, const std::vector<Value> &values)
{
    if (!values.empty())
        memory.write(
            offset, {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Value)});
}

} // namespace

std::int64_t WarpWork::busiestWarp() const
{
    const std::int64_t index = std::ranges::max_element(instructions) - instructions.begin();
    return index / warpsPerGroup * groupStride * warpsPerGroup + index % warpsPerGroup;
}

CounterBuffer::CounterBuffer(Context &context, const CodeMap &code, const LaunchPlan &launch)
    : m_code(code), m_launch(launch)
{
    while (m_warps >> m_groupShift > maxNotedWarps)
        ++m_groupShift;
    m_tailBytes =
        8 * ceilDiv(volume(launch.groups), std::int64_t{1} << m_groupShift) * m_warpsPerGroup;
    allocate(context, CounterLayout::allWarps);
}

CounterBuffer::CounterBuffer(Context &context, const CodeMap &code, const LaunchPlan &launch,
                             const FullCount &counted, std::int64_t sampledSteps,
                             std::int64_t steps)
    : m_code(code), m_launch(launch)
{
    if (code.hasRealWarps)
        planRecords(counted, static_cast<double>(sampledSteps) / static_cast<double>(steps),
                    sampledSteps);
    else
        planTraces(counted, sampledSteps);
    allocate(context, counted.work.busiestWarp());
}

/// Gives each site its own chance, so that a rare line is known as well as a hot loop.
void CounterBuffer::planRecords(const FullCount &counted, double shareOfSteps,
                                std::int64_t sampledSteps)
{
    const auto issuesOf = [&](const AccessSite &site) {
        return site.hasAddresses() ? counted.blocks[site.block].issues * shareOfSteps : 0;
    };
    const std::int64_t activeSites = std::ranges::count_if(m_code.sites, issuesOf);
    const auto wanted =
        static_cast<double>(std::clamp(recordsPerLaunch / std::max<std::int64_t>(activeSites, 1),
                                       fewestRecordsPerSite, recordsPerSite));
    double expected = 0;
    for (const AccessSite &site : m_code.sites) {
        const double chance = std::min(1.0, wanted / std::max(issuesOf(site), 1.0));
        m_chances.push_back(
            static_cast<std::uint32_t>(std::ceil(chance * CounterLayout::certainty)));
        expected += chance * issuesOf(site);
    }
    // Time steps may differ, so each has room for the records of them all.
    m_capacity = static_cast<std::int64_t>(expected * (sampledSteps > 1 ? 2 : 1.25)) + 1024;
    m_tailBytes = m_capacity * std::int64_t{sizeof(CounterLayout::Record)};
}

void CounterBuffer::planTraces(const FullCount &counted, std::int64_t sampledSteps)
{
    m_capacity = std::clamp<std::int64_t>(counted.longestTrace + 1, 1, maxTraceEvents);
    const std::int64_t wanted = ceilDiv(
        std::clamp(eventsPerLaunch / (warpLanes * m_capacity), fewestTracedWarps, maxTracedWarps),
        sampledSteps);
    // A stride that shares no factor with the launch's sides visits every position in a group, and
    // every column of the grid.
    m_traceStride = std::max<std::int64_t>(ceilDiv(m_warps, wanted), 1);
    while (m_warps > 0 &&
           std::gcd(m_traceStride, m_warpsPerGroup * m_launch.groups[0] * m_launch.groups[1]) != 1)
        ++m_traceStride;
    m_tailBytes = ceilDiv(m_warps, m_traceStride) * warpLanes * m_capacity *
                  std::int64_t{sizeof(CounterLayout::Event)};
}

void CounterBuffer::allocate(Context &context, std::int64_t countedWarp)
{
    m_memory = context.allocate(m_layout.tailOffset + CounterLayout::wholeLines(m_tailBytes));
    m_memory->clear();
    set(CounterLayout::CountedWarp, countedWarp);
    set(CounterLayout::GroupShift, m_groupShift);
    set(CounterLayout::GroupsX, m_launch.groups[0]);
    set(CounterLayout::GroupsY, m_launch.groups[1]);
    set(CounterLayout::WarpsPerGroup, m_warpsPerGroup);
    set(CounterLayout::Capacity, m_capacity);
}

void CounterBuffer::set(CounterLayout::Setting setting, std::int64_t value)
{
    writeValues(*m_memory, CounterLayout::offsetOf(setting), std::vector{value});
}

std::int64_t CounterBuffer::get(CounterLayout::Setting setting) const
{
    return readValues<std::int64_t>(*m_memory, CounterLayout::offsetOf(setting), 1)[0];
}

std::vector<BlockCount> CounterBuffer::blocks() const
{
    const auto words = readValues<std::uint64_t>(*m_memory, m_layout.countersOffset,
                                                 CounterLayout::stripes * m_layout.stripeBytes / 8);
    std::vector<BlockCount> blocks(m_code.blocks);
    for (std::int64_t stripe = 0; stripe < CounterLayout::stripes; ++stripe) {
        for (int block = 0; block < m_code.blocks; ++block) {
            const auto valueOf = [&](CounterLayout::Counter counter) {
                return static_cast<double>(words[(stripe * m_layout.stripeBytes +
                                                  CounterLayout::offsetOf(block, counter)) /
                                                 8]);
            };
            blocks[block].lanes += valueOf(CounterLayout::Lanes);
            blocks[block].issues += valueOf(CounterLayout::Issues);
            blocks[block].scatteredIssues += valueOf(CounterLayout::ScatteredIssues);
        }
    }
    return blocks;
}

FullCount CounterBuffer::fullCount() const
{
    return {blocks(),
            {readValues<std::uint64_t>(*m_memory, m_layout.tailOffset, m_tailBytes / 8),
             m_warpsPerGroup, std::int64_t{1} << m_groupShift},
            get(CounterLayout::Filled)};
}

void CounterBuffer::startSample(std::int64_t round)
{
    if (m_code.hasRealWarps) {
        set(CounterLayout::Seed, round);
        set(CounterLayout::Filled, 0);
        writeValues(*m_memory, CounterLayout::chancesOffset, m_chances);
        return;
    }
    if (round > 0)
        writeValues(*m_memory, m_layout.tailOffset, std::vector<char>(m_tailBytes));
    // The golden ratio spreads the phases of any number of rounds evenly.
    const double phase = std::fmod(0.5 + 0.618034 * static_cast<double>(round), 1.0);
    m_tracePhase =
        static_cast<std::int64_t>(phase * static_cast<double>(std::min(m_traceStride, m_warps)));
    set(CounterLayout::TraceStride, m_traceStride);
    set(CounterLayout::TracePhase, m_tracePhase);
}

void CounterBuffer::finishSample(Sample &sample)
{
    if (m_code.hasRealWarps) {
        writeValues(*m_memory, CounterLayout::chancesOffset,
                    std::vector<std::uint32_t>(m_chances.size()));
        const auto count = std::clamp<std::int64_t>(get(CounterLayout::Filled), 0, m_capacity);
        for (const auto &record :
             readValues<CounterLayout::Record>(*m_memory, m_layout.tailOffset, count))
            sample.add(m_code, record);
        return;
    }
    set(CounterLayout::TraceStride, 0);
    const std::int64_t eventsPerWarp = warpLanes * m_capacity;
    const std::int64_t warps = ceilDiv(m_warps - m_tracePhase, m_traceStride);
    const auto events =
        readValues<CounterLayout::Event>(*m_memory, m_layout.tailOffset, warps * eventsPerWarp);
    for (std::int64_t warp = 0; warp < warps; ++warp)
        sample.addWarp(m_code, std::span(events).subspan(warp * eventsPerWarp, eventsPerWarp));
}

} // namespace kwb
