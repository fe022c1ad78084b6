// The rules about single lines. Each weighs what a line wastes against all that its launch does, in
// the clocks for which one multiprocessor would be busy with it.

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/profile/Losses.h"

#include <fmt/core.h>

namespace kwb {
namespace {

// The throughput of a multiprocessor of an H100. A sector from the second-level cache, a pass
// through the banks, and an atomic update of one sector each take about one clock.
constexpr double clocksPerIssue = 0.25;
constexpr double memoryBytesPerClock = 13;

/// A cause gets a note if it wastes this share of the launch on all lines together.
constexpr double notableShare = 0.10;
/// Lines after the worst get a note of their own if each wastes this share.
constexpr double notableShareOfLine = 0.05;

std::string wholeText(double value)
{
    return digitGrouped(std::int64_t{std::llround(value)});
}

/// Formats a mean like "32" or "3.5".
std::string meanText(double value)
{
    return value >= 10 ? wholeText(value) : fmt::format("{:.2g}", value);
}

std::string spacingText(const AccessCost &cost)
{
    if (cost.regularExcess <= cost.excess() / 2)
        return "the lanes' addresses are scattered";
    if (cost.shortRowExcess > cost.excess() / 2)
        return "a warp spans several short rows";
    return cost.stride > 0 ? "neighbouring lanes are " + countText(cost.stride, "byte") + " apart"
                           : "the lanes step over elements";
}

const char *coalescingAdvice(const AccessCost &cost)
{
    if (cost.regularExcess <= cost.excess() / 2)
        return "Order the data or the indices so that neighbouring work-items access nearby "
               "elements, or keep a small table in local (shared) memory.";
    if (cost.shortRowExcess > cost.excess() / 2)
        return "Make the work-group 32 wide in its first dimension, so that a warp takes one long "
               "row.";
    return "Let neighbouring work-items access neighbouring elements: exchange the indices, keep "
           "each member in an array of its own, or go through a tile in local (shared) memory.";
}

/// Judges the lines of one launch. Each rule gives the clocks that a line wastes, with its note.
class LineRules
{
public:
    /// The outcome of a rule for one line. Nothing is wasted if the rule does not apply.
    struct Waste {
        double clocks = 0;
        std::string message;
        std::string advice;
    };
    using Rule = Waste (LineRules::*)(const LineCounts &) const;

    LineRules(const LaunchProfile &launch, const GpuModel &gpu) : m_launch(launch), m_gpu(gpu)
    {
        m_allClocks = launch.memoryBytes / memoryBytesPerClock;
        for (const auto &[place, line] : launch.lines)
            m_allClocks += laneClocks(line) + line.global.units + line.globalAtomics.units +
                           line.privateSectors + doubleClocks(line) + queueClocks(line) +
                           std::max(0.0, line.localAtomics.turns - line.localAtomics.accesses);
    }

    /// The losses of the worst `mostNotes` lines, if the cause is notable.
    std::vector<Loss> apply(Rule rule, LossKind kind, std::size_t mostNotes) const
    {
        std::vector<Loss> losses;
        double sum = 0;
        for (const auto &[place, line] : m_launch.lines) {
            if (Waste waste = (this->*rule)(line); waste.clocks > 0) {
                losses.push_back(lossAt(place, kind, waste.clocks / m_allClocks,
                                        std::move(waste.message), std::move(waste.advice)));
                sum += losses.back().share;
            }
        }
        if (sum < notableShare)
            return {};
        std::ranges::stable_sort(losses, std::greater(), &Loss::share);
        // The worst line stands for those that get no note.
        while (losses.size() > 1 &&
               (losses.size() > mostNotes || losses.back().share < notableShareOfLine)) {
            losses.front().share += losses.back().share;
            losses.pop_back();
        }
        return losses;
    }

    Waste uncoalesced(const LineCounts &line) const
    {
        const AccessCost &cost = line.poorGlobal;
        if (cost.units == 0)
            return {};
        // If all members of small structs are used, the first-level cache serves all but the first.
        const bool isCached = m_launch.usesAllBytes && cost.stride > 0 && cost.stride <= 16 &&
                              cost.shortRowExcess == 0 && line.storedBytes < line.loadedBytes;
        return {cost.excess() / (isCached ? 4 : 1),
                fmt::format("A global access is only {:.0f}% coalesced: {}, so a warp touches {} "
                            "sectors of 32 bytes where {} would do.",
                            100 * cost.neededUnits / cost.units, spacingText(cost),
                            meanText(cost.units / cost.accesses),
                            meanText(cost.neededUnits / cost.accesses)),
                coalescingAdvice(cost)};
    }

    /// Random addresses conflict about 3.5-fold in any layout, so they get no note. Twofold
    /// conflicts are what is left in many padded tiles, and count half.
    Waste bankConflicts(const LineCounts &line) const
    {
        const AccessCost &cost = line.poorLocal;
        const double ways = cost.units / std::max(cost.neededUnits, 1e-9);
        const double curable = ways > 6 ? cost.excess() : cost.regularExcess;
        if (cost.units == 0 || curable < cost.excess() / 2)
            return {};
        return {ways > 2.1 ? curable : curable / 2,
                fmt::format("An access to local (shared) memory has {}-way bank conflicts: {}.",
                            meanText(ways), spacingText(cost)),
                "Pad each row of the array by one element, or index it so that neighbouring "
                "work-items access neighbouring elements."};
    }

    /// Lanes that are packed at the start of a warp, as in the last rounds of a sound reduction,
    /// cannot be packed any better. They count only in a loop that nearly all lanes sit out.
    Waste divergence(const LineCounts &line) const
    {
        if (line.knownIssues == 0)
            return {};
        const auto items = static_cast<double>(volume(m_launch.plan->local));
        const auto warps = static_cast<double>(m_launch.work.warpsPerGroup);
        const double active = line.activeShare() / (items / (warps * warpLanes));
        const double groupRuns = m_launch.groups() * m_launch.steps;
        const bool isScattered = line.scatteredIssues > line.knownIssues / 3;
        // A loop that the compiler has unrolled still shows in its accesses.
        const double turns = std::max(line.warpRuns, line.local.accesses + line.global.accesses);
        const bool isSerialLoop = active < 0.18 && turns > 4 * warps * groupRuns;
        if (!isSerialLoop && (!isScattered || active > 0.55))
            return {};
        const double needed =
            std::max(active, std::min(1.0, groupRuns / (isSerialLoop ? turns : line.warpRuns)));
        // Idle lanes cost nothing while a warp waits for memory, so they count for less.
        return {0.7 * laneClocks(line) * (1 - needed),
                fmt::format("Only {:.0f}% of a warp's lanes are active here, on average, while the "
                            "others wait.",
                            100 * line.activeShare()),
                isScattered ? "Give the same branch and the same number of loop turns to "
                              "neighbouring work-items, so that whole warps work or rest."
                            : "Share the turns of this loop evenly among the work-items of the "
                              "group; for a sum, use a tree."};
    }

    Waste atomicContention(const LineCounts &line) const
    {
        const AccessCost &global = line.globalAtomics;
        if (const double queue = queueClocks(line); queue > notableShareOfLine * m_allClocks) {
            return {queue + global.excess(),
                    fmt::format("Atomics contend: of {} updates of global memory, about {} queue "
                                "up for the same 32 bytes.",
                                approximateText(global.lanes),
                                approximateText(line.busiestSectorUpdates)),
                    "Combine the updates within each work-group first, in local (shared) memory, "
                    "and let each group update each global value once."};
        }
        const AccessCost &local = line.localAtomics;
        if (local.turns < 4 * local.accesses || local.accesses == 0)
            return {};
        return {local.turns - local.accesses,
                fmt::format("Atomics contend: {} lanes of a warp, on average, take turns at one "
                            "address in local (shared) memory.",
                            meanText(local.turns / local.accesses)),
                "Let each work-item combine its values in a variable first, and reduce those in "
                "a tree."};
    }

    Waste privateArrays(const LineCounts &line) const
    {
        return {line.privateSectors,
                fmt::format("A private array lies in memory instead of registers, and this line "
                            "moves {} of it.",
                            bytesText(std::llround(line.privateSectors * sectorBytes))),
                "Make the array smaller and index it only with constants, unrolling its loops, "
                "or move it to local (shared) memory."};
    }

    /// Double precision is taken to be meant if the kernel's data has it.
    Waste doublePrecision(const LineCounts &line) const
    {
        if (m_launch.hasDoubleData || !m_convertsFloats)
            return {};
        return {doubleClocks(line),
                fmt::format("This line computes in double precision although the data is not "
                            "double, and the GPU does that at {} the rate of float.",
                            m_gpu.hasFastDouble ? "half" : "a small fraction of"),
                "Unless the precision is needed, write constants with an f, as in 0.5f, and use "
                "float variables and functions."};
    }

private:
    /// The clocks that do not shrink with the number of active lanes.
    static double laneClocks(const LineCounts &line)
    {
        return line.issues * clocksPerIssue + line.local.units + line.localAtomics.units;
    }

    /// The clocks beyond those of float.
    double doubleClocks(const LineCounts &line) const
    {
        return m_gpu.hasFastDouble ? 0.25 * line.doubleIssues + 2 * line.conversionIssues
                                   : 16 * (line.doubleIssues + line.conversionIssues);
    }

    /// While one sector takes its updates in turn, the whole GPU waits. Updates that each group
    /// makes once, side by side, are already the cure for that.
    double queueClocks(const LineCounts &line) const
    {
        constexpr double fewestUpdates = 64;
        const AccessCost &cost = line.globalAtomics;
        const bool isOncePerGroup =
            line.busiestSectorUpdates <= 2 * m_launch.groups() * m_launch.steps &&
            cost.sharingLanes <= 0.01 * cost.lanes && cost.units <= 8 * cost.accesses;
        return isOncePerGroup || line.busiestSectorUpdates < fewestUpdates * m_launch.steps
                   ? 0
                   : line.busiestSectorUpdates * static_cast<double>(m_gpu.multiprocessors);
    }

    const LaunchProfile &m_launch;
    const GpuModel &m_gpu;
    bool m_convertsFloats = m_launch.total().conversionIssues > 0;
    double m_allClocks = 0;
};

} // namespace

std::vector<Loss> lineLosses(const LaunchProfile &launch, const GpuModel &gpu)
{
    const LineRules rules(launch, gpu);
    std::vector<Loss> losses = rules.apply(&LineRules::uncoalesced, LossKind::Uncoalesced, 3);
    append(losses, rules.apply(&LineRules::bankConflicts, LossKind::BankConflicts, 3));
    append(losses, rules.apply(&LineRules::divergence, LossKind::Divergence, 1));
    append(losses, rules.apply(&LineRules::atomicContention, LossKind::AtomicContention, 3));
    append(losses, rules.apply(&LineRules::privateArrays, LossKind::Spills, 1));
    append(losses, rules.apply(&LineRules::doublePrecision, LossKind::DoublePrecision, 3));
    return losses;
}

} // namespace kwb
