#include "worker/profile/AccessCost.h"

#include "common/model/Lists.h"
#include "common/model/Units.h"

#include <bit>
#include <span>

namespace kwb {
namespace {

constexpr std::uint32_t banks = 32;
constexpr std::uint32_t bankBytes = 4;

bool isActiveLane(std::uint32_t mask, int lane)
{
    return (mask >> lane & 1U) != 0;
}

/// The addresses of the active lanes among `count` lanes from `first` on, in the lanes' order.
std::vector<std::uint32_t> activeAddresses(const WarpAccess &access, int first, int count)
{
    std::vector<std::uint32_t> addresses;
    addresses.reserve(count);
    for (int lane = first; lane < first + count; ++lane) {
        if (isActiveLane(access.mask, lane))
            addresses.push_back(access.addresses[lane]);
    }
    return addresses;
}

/// The distinct blocks of `size` bytes that objects of `bytes` bytes at sorted addresses touch.
std::vector<std::uint32_t> blocksTouched(std::span<const std::uint32_t> sorted, std::uint32_t bytes,
                                         std::uint32_t size)
{
    std::vector<std::uint32_t> blocks;
    blocks.reserve(sorted.size());
    for (const std::uint32_t address : sorted) {
        for (std::uint32_t block = address / size; block <= (address + bytes - 1) / size; ++block) {
            if (blocks.empty() || block > blocks.back())
                blocks.push_back(block);
        }
    }
    return blocks;
}

/// The step from one lane to the next if the lanes form a row, or rows of a grid, and otherwise 0.
std::int64_t regularStride(std::span<const std::uint32_t> addresses)
{
    constexpr std::size_t mostSteps = 3;
    std::vector<std::int32_t> steps;
    for (std::size_t i = 1; i < addresses.size() && steps.size() <= mostSteps; ++i) {
        const auto step = static_cast<std::int32_t>(addresses[i] - addresses[i - 1]);
        if (step != 0 && !contains(steps, step))
            steps.push_back(step);
    }
    // A few random addresses have few steps too.
    const bool isRegular = !steps.empty() && steps.size() <= mostSteps &&
                           (steps.size() == 1 || addresses.size() > 2 * steps.size());
    return isRegular ? std::abs(std::int64_t{steps[0]}) : 0;
}

/// For each sector that an atomic access touches, the most lanes that share one of its addresses.
std::vector<std::pair<std::uint32_t, std::int64_t>>
turnsBySector(std::span<const std::uint32_t> sorted, const AccessSite &site)
{
    if (site.isSum && sorted.front() == sorted.back())
        return {{sorted.front() / sectorBytes, 1}};
    std::vector<std::pair<std::uint32_t, std::int64_t>> turns;
    std::int64_t run = 0;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
        run = i > 0 && sorted[i] == sorted[i - 1] ? run + 1 : 1;
        if (turns.empty() || turns.back().first != sorted[i] / sectorBytes)
            turns.emplace_back(sorted[i] / sectorBytes, 0);
        turns.back().second = std::max(turns.back().second, run);
    }
    return turns;
}

double mostTurns(const std::vector<std::pair<std::uint32_t, std::int64_t>> &turns)
{
    return static_cast<double>(
        std::ranges::max(turns, {}, [](auto &t) { return t.second; }).second);
}

/// Whether each active lane has the address of the lane whose number differs by `bit`.
bool sharesInPairs(const WarpAccess &access, int bit)
{
    for (int lane = 0; lane < warpLanes; ++lane) {
        if (isActiveLane(access.mask, lane) && isActiveLane(access.mask, lane ^ bit) &&
            access.addresses[lane] != access.addresses[lane ^ bit])
            return false;
    }
    return true;
}

/// One pass delivers 128 bytes, so wide accesses are served half or a quarter of a warp at a time.
/// If neighbouring lanes share their addresses, twice as many lanes are served.
int lanesServedTogether(const WarpAccess &access, const AccessSite &site)
{
    const int lanes = warpLanes * 4 / std::max(4, static_cast<int>(std::bit_ceil(0U + site.bytes)));
    return lanes < warpLanes && (sharesInPairs(access, 1) || sharesInPairs(access, 2)) ? 2 * lanes
                                                                                       : lanes;
}

/// Adds what global and local accesses have in common to a cost that has its units.
AccessCost completed(AccessCost cost, const WarpAccess &access, const AccessSite &site)
{
    cost.accesses = site.parts;
    cost.lanes = std::popcount(access.mask);
    if (cost.excess() > 0) {
        cost.stride = regularStride(activeAddresses(access, 0, site.lanes));
        cost.regularExcess = cost.stride > 0 ? cost.excess() : 0;
        cost.shortRowExcess =
            cost.stride <= std::int64_t{site.bytes} * site.parts ? cost.regularExcess : 0;
    }
    return cost;
}

} // namespace

void AccessCost::add(const AccessCost &other, double factor)
{
    if (other.regularExcess > 0)
        stride = regularExcess == 0 || stride == other.stride ? other.stride : 0;
    accesses += other.accesses * factor;
    lanes += other.lanes * factor;
    units += other.units * factor;
    neededUnits += other.neededUnits * factor;
    regularExcess += other.regularExcess * factor;
    sharingLanes += other.sharingLanes * factor;
    shortRowExcess += other.shortRowExcess * factor;
    turns += other.turns * factor;
}

AccessCost globalCost(const WarpAccess &access, const AccessSite &site, SectorUpdates &updates)
{
    std::vector<std::uint32_t> addresses = activeAddresses(access, 0, site.lanes);
    std::ranges::sort(addresses);
    AccessCost cost;
    if (site.kind == AccessSite::Kind::Atomic && !addresses.empty()) {
        const auto turns = turnsBySector(addresses, site);
        for (const auto &[sector, count] : turns)
            updates[sector] += count;
        cost.turns = mostTurns(turns);
    }
    const auto repeats = std::unique(addresses.begin(), addresses.end());
    cost.sharingLanes = static_cast<double>(addresses.end() - repeats);
    addresses.erase(repeats, addresses.end());
    // The parts of a large object share their sectors through the cache.
    const int bytes = site.bytes * site.parts;
    cost.units = static_cast<double>(blocksTouched(addresses, bytes, sectorBytes).size());
    cost.neededUnits = std::min(
        cost.units, static_cast<double>(ceilDiv(std::ssize(addresses) * bytes, sectorBytes)));
    return completed(cost, access, site);
}

AccessCost localCost(const WarpAccess &access, const AccessSite &site)
{
    AccessCost cost;
    const int together = lanesServedTogether(access, site);
    for (int first = 0; first < site.lanes; first += together) {
        std::vector<std::uint32_t> addresses =
            activeAddresses(access, first, std::min(together, site.lanes - first));
        if (addresses.empty())
            continue;
        std::ranges::sort(addresses);
        std::array<int, banks> words{};
        for (const std::uint32_t word : blocksTouched(addresses, site.bytes, bankBytes))
            ++words[word % banks];
        cost.units += std::ranges::max(words) * site.parts;
        cost.neededUnits += site.parts;
        if (site.kind == AccessSite::Kind::Atomic)
            cost.turns =
                std::max(cost.turns, site.addsOne ? 1 : mostTurns(turnsBySector(addresses, site)));
    }
    return completed(cost, access, site);
}

} // namespace kwb
