#pragma once

#include "worker/profile/AccessCost.h"
#include "worker/profile/CounterLayout.h"

#include <span>

namespace kwb {

/// How often a block ran. An issue is one run by a warp, however many of its lanes are active.
struct BlockCount {
    double lanes = 0;
    double issues = 0;
    double scatteredIssues = 0; ///< those whose active lanes are not just the warp's first ones
};

/// The accesses and blocks that were seen in a sample of a launch.
struct Sample {
    /// What was seen of one site.
    struct Site {
        std::array<AccessCost, knownSpaces> costs; ///< by MemorySpace
        SectorUpdates updates;
        // The extent of the global accesses.
        std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
        std::int64_t end = 0;
    };

    explicit Sample(const CodeMap &code) : blocks(code.blocks), sites(code.sites.size()) {}

    /// Adds an access that a real warp recorded.
    void add(const CodeMap &code, const CounterLayout::Record &record);
    /// Runs the traces of 32 work-items in lockstep, as a warp would run them, and adds what that
    /// warp does. The traces are of equal size, and follow each other.
    void addWarp(const CodeMap &code, std::span<const CounterLayout::Event> traces);

    /// The bytes between the lowest and the highest global addresses of the sites that load, or of
    /// those that store, with overlaps counted once.
    double spannedBytes(const CodeMap &code, bool ofStores) const;

    std::vector<BlockCount> blocks; ///< only from traces
    std::vector<Site> sites;
    std::int64_t tracedWarps = 0;
    bool isCutShort = false; ///< some trace had no room for all that its work-item did
};

} // namespace kwb
