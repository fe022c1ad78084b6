// The rules about a launch as a whole.

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/profile/Losses.h"

#include <fmt/core.h>

#include <numeric>
#include <queue>

namespace kwb {
namespace {

// What a multiprocessor of the assumed GPU holds at once.
constexpr std::int64_t assumedResidentWarps = 48;
constexpr std::int64_t assumedResidentGroups = 24;
constexpr std::int64_t assumedLocalBytes = 100 << 10;

/// Less work than this, in instructions, is over before its shape matters.
constexpr double longWarp = 2000;

std::int64_t residentGroupsOf(const LaunchProfile &launch)
{
    const Resources &resources = launch.timing.resources;
    const std::int64_t assumed =
        std::min({assumedResidentGroups, assumedResidentWarps / launch.work.warpsPerGroup,
                  assumedLocalBytes / std::max<std::int64_t>(resources.localBytes.value_or(0), 1)});
    return std::max<std::int64_t>(resources.residentGroups.value_or(assumed), 1);
}

SourceLocation busiestLine(const CountsByLine &lines)
{
    const auto found =
        std::ranges::max_element(lines, {}, [](const auto &entry) { return entry.second.issues; });
    return found != lines.end() ? found->first : SourceLocation();
}

/// Hands the groups out in order, each to the first place that is free, as a GPU does. A group
/// keeps its place until its last warp ends. Returns the share of all places' time that warps work.
double busyShare(const WarpWork &work, std::int64_t places)
{
    const std::int64_t groups = std::ssize(work.instructions) / work.warpsPerGroup;
    places = std::clamp<std::int64_t>(places / work.groupStride, 1, groups);
    std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> freeAt(
        {}, std::vector<std::uint64_t>(places));
    std::uint64_t end = 1;
    for (auto first = work.instructions.begin(); first != work.instructions.end();
         first += work.warpsPerGroup) {
        const std::uint64_t ends =
            freeAt.top() + *std::max_element(first, first + work.warpsPerGroup);
        freeAt.pop();
        freeAt.push(ends);
        end = std::max(end, ends);
    }
    const double all = std::accumulate(work.instructions.begin(), work.instructions.end(), 0.0);
    return all / (static_cast<double>(end) * static_cast<double>(places * work.warpsPerGroup));
}

double meanOf(const std::vector<std::uint64_t> &work)
{
    return std::accumulate(work.begin(), work.end(), 0.0) /
           std::max(static_cast<double>(work.size()), 1.0);
}

std::optional<Loss> imbalance(const LaunchProfile &launch, const GpuModel &gpu)
{
    const std::vector<std::uint64_t> &work = launch.work.instructions;
    const auto most = static_cast<double>(std::ranges::max(work));
    const double mean = meanOf(work);
    // Some warps that end at once, past the end of the data, do not make the others uneven.
    const auto working =
        filtered(work, [&](auto each) { return static_cast<double>(each) > most / 50; });
    const double workingMean = meanOf(working);
    if (most < longWarp || (most < 3 * mean && most < 1.8 * workingMean))
        return {};
    const double busy = busyShare(launch.work, gpu.multiprocessors * residentGroupsOf(launch));
    if (busy > 0.55)
        return {};
    // The warps that are left run faster once the others have ended, which makes up for some loss.
    return lossAt(busiestLine(launch.busiestWarp), LossKind::Imbalance, (1 - busy) * (1 - busy),
                  fmt::format("The work is uneven: the busiest warp runs {:.3g} times the "
                              "instructions of the average one, most of them on this line, and the "
                              "GPU waits for it.",
                              std::min(most / mean, 999.0)),
                  "Split the long work-items' work among several, pair long items with short ones, "
                  "or start the longest first.");
}

/// The assembler adds spills after the counters are in place, so only their size is known.
std::optional<Loss> spilledRegisters(const LaunchProfile &launch)
{
    const std::optional<std::int64_t> registers = launch.timing.resources.registers;
    const double share = static_cast<double>(launch.spilledBytes) /
                         static_cast<double>(launch.spilledBytes + 4 * registers.value_or(128));
    // Calls take a few bytes of stack too.
    if (launch.spilledBytes < 64 || share < 0.1)
        return {};
    return lossAt(
        busiestLine(launch.lines), LossKind::Spills, share,
        fmt::format("'{}' needs more than its {}, and keeps {} for each work-item in "
                    "memory instead.",
                    launch.plan->kernel,
                    registers ? countText(*registers, "register") : "registers",
                    bytesText(launch.spilledBytes)),
        "Keep fewer values alive at once, by unrolling less or by smaller tiles, or allow "
        "more registers with smaller groups or looser launch bounds.");
}

std::optional<Loss> lowOccupancy(const LaunchProfile &launch, const GpuModel &gpu,
                                 const Device &device)
{
    const auto loss = [&](double used, const std::string &message, std::string advice) {
        return lossAt(busiestLine(launch.lines), LossKind::LowOccupancy, 1 - used,
                      fmt::format("'{}' {}.", launch.plan->kernel, message), std::move(advice));
    };
    const auto ratio = [](std::int64_t a, std::int64_t b) {
        return static_cast<double>(a) / static_cast<double>(b);
    };
    const std::int64_t items = volume(launch.plan->local);
    const std::int64_t groups = volume(launch.plan->groups);
    const std::int64_t warps = launch.work.warpsPerGroup;
    if (launch.isShort() || launch.total().issues < longWarp * launch.steps)
        return {};
    // On a CPU, a scenario may rightly size its launch by the few cores that there are.
    if (2 * groups <= device.computeUnits)
        return loss(ratio(groups, device.computeUnits),
                    fmt::format("has only {} for {}", countText(groups, "work-group"),
                                countText(device.computeUnits, "compute unit")),
                    "Spread the work over more work-groups, or profile at a larger n.");
    if (const double filled = ratio(items, warps * warpLanes); filled <= 0.6)
        return loss(filled,
                    fmt::format("has groups of {}, which fill only {:.0f}% of a warp's lanes",
                                countText(items, "work-item"), 100 * filled),
                    "Make the group's size a multiple of 32, such as 128 or 256.");

    // Tuned kernels choose as few as 8 warps, in large groups, to have more registers or a larger
    // tile, and tensor cores need fewer still.
    const std::int64_t resident = residentGroupsOf(launch) * warps;
    if (resident > 8 || (resident == 8 && warps > 2) || launch.total().matrixFlops > 0 ||
        groups * warps <= gpu.multiprocessors * resident / 2)
        return {};
    const Resources &resources = launch.timing.resources;
    const bool isByRegisters =
        resources.registers.value_or(0) * (resident + warps) * warpLanes > 65'536;
    return loss(ratio(resident, 16),
                fmt::format("takes {}, so a compute unit holds only {}, too few to hide the "
                            "latency of memory",
                            isByRegisters ? countText(*resources.registers, "register")
                                          : bytesText(resources.localBytes.value_or(0)) +
                                                " of local (shared) memory for each group",
                            countText(resident, "warp")),
                isByRegisters ? "Keep fewer values in each work-item, or set launch bounds."
                              : "Use less local (shared) memory, or share it among larger groups.");
}

} // namespace

std::vector<Loss> launchLosses(const LaunchProfile &launch, const GpuModel &gpu,
                               const Device &device)
{
    std::vector<Loss> losses;
    for (const std::optional<Loss> &loss :
         {imbalance(launch, gpu), spilledRegisters(launch), lowOccupancy(launch, gpu, device)}) {
        if (loss)
            losses.push_back(*loss);
    }
    return losses;
}

} // namespace kwb
