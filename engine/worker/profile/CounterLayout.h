#pragma once

#include "common/model/Units.h"
#include "worker/profile/CodeMap.h"

namespace kwb {

/// The layout of the buffer that a counting kernel takes as its last argument. In order, it holds:
/// - the settings, 64 bits each;
/// - CUDA: for each site, the chance that a warp's access is recorded, in 32 bits;
/// - the blocks' counters, in several stripes, so that few work-items update the same one;
/// - the tail. In the first pass, that is the work of each warp. In the second, it is the sample.
///
/// Warps are numbered through the whole launch, with each group beginning a new warp.
struct CounterLayout {
    enum Setting {
        CountedWarp,   ///< the only warp that counts its blocks, or allWarps
        GroupShift,    ///< only one group in 2^GroupShift notes the work of its warps
        GroupsX,       ///< of the whole launch
        GroupsY,       ///< of the whole launch
        WarpsPerGroup, ///< with a partly filled one
        TraceStride,   ///< OpenCL: one warp in this many leaves traces, or none if it is 0
        TracePhase,    ///< OpenCL: the first such warp
        Capacity,      ///< the records that fit in the tail, or for OpenCL in one trace
        Filled,        ///< the records that were asked for, or for OpenCL the longest trace
        Seed,          ///< CUDA: varies the choice of the records; OpenCL: always 0
        SettingCount = 16
    };
    /// A block's counters. Only real warps count issues, and those whose lanes are scattered: not
    /// just the first lanes of the warp.
    enum Counter { Lanes, Issues, ScatteredIssues, CounterCount };

    /// CUDA: one access of a warp. Only the low 32 bits of an address matter to sectors and banks.
    struct Record {
        std::uint32_t site = 0; ///< with a Generic site's real space from bit spaceShift on
        std::uint32_t mask = 0;
        std::array<std::uint32_t, warpLanes> addresses{};
    };
    /// OpenCL: one step in a work-item's trace.
    struct Event {
        std::uint32_t mark = 0; ///< plus one, with a space as in Record; 0 after the trace's end
        std::uint32_t address = 0;
    };

    static constexpr std::int64_t allWarps = -1;
    static constexpr int spaceShift = 28;
    static constexpr std::int64_t stripes = 64;
    static constexpr std::int64_t chancesOffset = 8 * std::int64_t{SettingCount};
    static constexpr std::uint32_t certainty = 1U << 31U; ///< the chance of recording every access

    explicit CounterLayout(const CodeMap &code)
        : countersOffset(chancesOffset + wholeLines(4 * std::ssize(code.sites))),
          stripeBytes(wholeLines(offsetOf(code.blocks, Lanes))),
          tailOffset(countersOffset + stripes * stripeBytes)
    {}

    static constexpr std::int64_t offsetOf(Setting setting) { return 8 * std::int64_t{setting}; }
    /// The counter's place within a stripe.
    static constexpr std::int64_t offsetOf(int block, Counter counter)
    {
        return 8 * (std::int64_t{block} * CounterCount + counter);
    }
    /// Rounds up to whole cache lines.
    static constexpr std::int64_t wholeLines(std::int64_t bytes)
    {
        return ceilDiv(bytes, 128) * 128;
    }

    std::int64_t countersOffset;
    std::int64_t stripeBytes;
    std::int64_t tailOffset;
};

} // namespace kwb
