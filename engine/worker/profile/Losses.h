#pragma once

#include "common/model/LossKinds.h"
#include "common/model/Point.h"
#include "worker/profile/LineCounts.h"

// The rules that turn counts into notes.

namespace kwb {

/// The GPU whose warps, sectors and banks the figures describe.
struct GpuModel {
    std::string assumedName; ///< empty if the model is of the device itself
    std::int64_t multiprocessors = 1;
    bool hasFastDouble = false;

    static GpuModel of(const Device &device);
};

/// All that the rules know about one launch.
struct LaunchProfile {
    const LaunchPlan *plan = nullptr;
    LaunchTime timing; ///< of the unchanged kernel
    CountsByLine lines;
    WarpWork work;
    CountsByLine busiestWarp; ///< the counts of the warp that ran the most instructions
    double steps = 1;
    double memoryBytes = 0;        ///< see ProfileTotals
    double writtenShare = 0;       ///< of `memoryBytes`
    std::int64_t spilledBytes = 0; ///< for each work-item
    bool hasDoubleData = false;
    bool usesAllBytes = false; ///< the accesses add up to about the size of the buffers, or more

    LineCounts total() const;
    /// Whether the launch's time is mostly the overhead of launching.
    bool isShort() const { return timing.time / steps < Milliseconds(0.02); }
    double groups() const { return static_cast<double>(volume(plan->groups)); }
};

/// A note, with the share of a launch's work that its cause wastes. The share comes from a rough
/// model of a GPU. It serves to choose and to order the notes, and is never shown.
struct Loss {
    Finding note;
    double share = 0;
};

/// Whether the launch is made as suits a CPU and no GPU: of long work-items, one to a group.
bool isMadeForCpu(const LaunchProfile &launch, const Device &device);

/// The losses that belong to lines: in accesses, branches, atomics and double precision.
std::vector<Loss> lineLosses(const LaunchProfile &launch, const GpuModel &gpu);
/// The losses that belong to the launch as a whole: imbalance, spilled registers and occupancy.
std::vector<Loss> launchLosses(const LaunchProfile &launch, const GpuModel &gpu,
                               const Device &device);

/// The notes on all launches, in order of loss. The message and the advice are a sentence each.
std::vector<Finding> notesOn(std::span<const LaunchProfile> launches, const Device &device);

/// A Loss whose note is about `place`.
Loss lossAt(const SourceLocation &place, LossKind kind, double share, std::string message,
            std::string advice);

} // namespace kwb
