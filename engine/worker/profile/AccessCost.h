#pragma once

#include "worker/profile/CodeMap.h"

#include <array>
#include <unordered_map>

// The arithmetic of coalescing and of bank conflicts, as NVIDIA's GPUs have had them since Volta.

namespace kwb {

inline constexpr int sectorBytes = 32;

/// The addresses of the lanes that make an access together.
struct WarpAccess {
    std::uint32_t mask = 0; ///< has a bit for each active lane
    std::array<std::uint32_t, warpLanes> addresses{};
};

/// What some accesses of warps cost. A unit is a sector of global memory, or a pass through the
/// banks of local memory.
struct AccessCost {
    double accesses = 0;
    double lanes = 0;
    double units = 0;
    double neededUnits = 0; ///< if the same bytes lay as well as they could
    /// The part of the excess that comes from evenly spaced addresses, which a layout can cure.
    double regularExcess = 0;
    /// The part of that in which neighbours are adjacent, but the warp spans several short rows.
    double shortRowExcess = 0;
    /// Of atomics: the turns that lanes take because they share an address, with the first turn.
    double turns = 0;
    double sharingLanes = 0; ///< global: the lanes whose address an earlier lane has too
    std::int64_t stride = 0; ///< the bytes between lanes in the regular excess; 0 if they vary

    double excess() const { return units - neededUnits; }
    void add(const AccessCost &other, double factor = 1);
};

/// For each sector, by its number, how many atomic updates it takes one after another.
using SectorUpdates = std::unordered_map<std::uint32_t, std::int64_t>;

/// Adds an atomic access to `updates`.
AccessCost globalCost(const WarpAccess &access, const AccessSite &site, SectorUpdates &updates);
AccessCost localCost(const WarpAccess &access, const AccessSite &site);

} // namespace kwb
