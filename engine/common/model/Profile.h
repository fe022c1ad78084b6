#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a profile counts. A warp is 32 work-items, its lanes, that a GPU runs in lockstep. A sector
// is the 32 aligned bytes of global memory that a GPU moves at once. All counts cover every launch
// and every time step.

namespace kwb {

/// The counts of one source line. A figure is empty if it does not apply to the line, or if the
/// sample that it comes from missed the line.
struct LineProfile {
    std::string file;
    std::int64_t line = 0;
    std::string code;            ///< the line's text, if the source is known
    std::int64_t executions = 0; ///< over all work-items
    double sharePercent = 0;     ///< of the instructions that all warps issue; not a share of time
    std::optional<double> activeLanesPercent;
    /// The fewest sectors that could hold the bytes accessed, as a share of `sectors`.
    std::optional<double> coalescingPercent;
    /// The passes through local memory beyond those that accesses without conflicts would need.
    std::optional<std::int64_t> bankConflicts;
    std::optional<double> bankWays;          ///< passes made for each pass needed; 1 is the best
    std::optional<std::int64_t> sectors;     ///< that the warps' global accesses touch
    std::optional<std::int64_t> localPasses; ///< through the banks of local memory
    std::int64_t globalBytes = 0;            ///< that the work-items load and store
    std::int64_t flops = 0;                  ///< in any precision; a fused multiply-add is two
};

/// The totals of a profile, and what a reader must know about its figures.
struct ProfileTotals {
    std::int64_t loadedBytes = 0; ///< from global memory and images, whether cached or not
    std::int64_t storedBytes = 0;
    /// The traffic that no cache can avoid, which places the kernel on the roofline: the bytes
    /// above, but at most the size of the buffers that each launch can read, and can write.
    std::int64_t memoryBytes = 0;
    std::int64_t memoryBytesWritten = 0; ///< the part of `memoryBytes` that is written
    std::int64_t localBytes = 0;         ///< loaded from and stored to local (shared) memory
    std::int64_t flops = 0;              ///< in any precision, without `matrixFlops`
    std::int64_t doubleFlops = 0;        ///< the part of `flops` that is in double precision
    std::int64_t matrixFlops = 0;        ///< done by tensor cores
    std::int64_t integerOperations = 0;
    std::int64_t warpInstructions = 0;
    /// The GPU for which lanes, sectors and banks were worked out. Empty if that is the device.
    std::string assumedGpu;
    bool isSampled = false;           ///< some figures are estimated from a sample
    std::vector<std::string> remarks; ///< sentences on the sample, and on what was not counted
};

} // namespace kwb
