#include "worker/profile/Sample.h"

#include <algorithm>
#include <bit>

namespace kwb {
namespace {

constexpr std::uint32_t indexMask = (1U << CounterLayout::spaceShift) - 1;

/// `word` has the real space of a generic access in its high bits.
void addAccess(Sample::Site &seen, const AccessSite &site, std::uint32_t word,
               const WarpAccess &access)
{
    const MemorySpace space =
        site.space == MemorySpace::Generic
            ? static_cast<MemorySpace>((word >> CounterLayout::spaceShift) % knownSpaces)
            : site.space;
    AccessCost &total = seen.costs[static_cast<int>(space)];
    for (int lane = 0; space == MemorySpace::Global && lane < site.lanes; ++lane) {
        if ((access.mask >> lane & 1U) != 0) {
            seen.lowest = std::min<std::int64_t>(seen.lowest, access.addresses[lane]);
            seen.end = std::max(seen.end, std::int64_t{access.addresses[lane]} + site.usedBytes);
        }
    }
    if (space == MemorySpace::Global)
        total.add(globalCost(access, site, seen.updates));
    else if (space == MemorySpace::Local)
        total.add(localCost(access, site));
    else
        total.add({.accesses = 1, .lanes = static_cast<double>(std::popcount(access.mask))});
}

} // namespace

double Sample::spannedBytes(const CodeMap &code, bool ofStores) const
{
    const auto otherKind = ofStores ? AccessSite::Kind::Load : AccessSite::Kind::Store;
    std::vector<std::pair<std::int64_t, std::int64_t>> spans;
    for (std::size_t i = 0; i < sites.size(); ++i) {
        if (sites[i].end > 0 && code.sites[i].kind != otherKind)
            spans.emplace_back(sites[i].lowest, sites[i].end);
    }
    std::ranges::sort(spans);
    std::int64_t bytes = 0;
    std::int64_t covered = 0;
    for (const auto &[lowest, end] : spans) {
        bytes += std::max<std::int64_t>(end - std::max(lowest, covered), 0);
        covered = std::max(covered, end);
    }
    return static_cast<double>(bytes);
}

// The kernel under test may have overwritten the records and the traces, so indices are checked.

void Sample::add(const CodeMap &code, const CounterLayout::Record &record)
{
    if (const std::size_t site = record.site & indexMask; site < sites.size() && record.mask != 0)
        addAccess(sites[site], code.sites[site], record.site, {record.mask, record.addresses});
}

// Lanes that took different ways meet again because those with the lowest mark ahead go first, and
// the others wait. CodeMap::marks is ordered to make that so.
void Sample::addWarp(const CodeMap &code, std::span<const CounterLayout::Event> traces)
{
    ++tracedWarps;
    const std::size_t capacity = traces.size() / warpLanes;
    std::array<const CounterLayout::Event *, warpLanes> cursors{};
    const CounterLayout::Event **next = cursors.data();
    for (int lane = 0; lane < warpLanes; ++lane)
        next[lane] = &traces[lane * capacity];

    for (bool hasRoom = true; hasRoom;) {
        // The end of a trace, which is 0, wraps around to the highest mark.
        std::uint32_t mark = indexMask;
        for (int lane = 0; lane < warpLanes; ++lane) {
            if (const std::uint32_t own = (next[lane]->mark - 1) & indexMask; own < mark)
                mark = own;
        }
        if (mark >= code.marks.size())
            return;
        WarpAccess access;
        std::uint32_t word = 0;
        for (int lane = 0; lane < warpLanes; ++lane) {
            if ((next[lane]->mark & indexMask) != mark + 1)
                continue;
            access.mask |= 1U << lane;
            access.addresses[lane] = next[lane]->address;
            word = next[lane]->mark;
            hasRoom = ++next[lane] != traces.data() + (lane + 1) * capacity && hasRoom;
        }
        if (const int block = code.marks[mark].block; block >= 0) {
            blocks[block].lanes += std::popcount(access.mask);
            ++blocks[block].issues;
            blocks[block].scatteredIssues += (access.mask & (access.mask + 1)) != 0 ? 1 : 0;
        }
        for (const int site : code.marks[mark].sites)
            addAccess(sites[site], code.sites[site], word, access);
    }
    isCutShort = true;
}

} // namespace kwb
