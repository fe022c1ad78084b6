#include "control/scenario/guess/LaunchShape.h"

#include "control/scenario/Scenario.h"

#include <cmath>

namespace kwb {
namespace {

/// Whether the work-items of a group would repeat each other's work along this axis, because the
/// kernel reads only the group's id there.
bool needsFlatGroupAlong(const KernelUsage &usage, int axis)
{
    return axis > 0 && axis < usage.dimensions && !usage.mayReadOtherIds &&
           !usage.axes[axis].tellsItemsApart;
}

/// The side of a group that extends along `axes` axes, if the kernel suggests one.
std::optional<std::int64_t> suggestedSide(const KernelUsage &usage, int axes, int dimensions)
{
    constexpr std::int64_t largestSquareTile = 32;
    constexpr std::int64_t warp = 32;
    constexpr std::int64_t largestRowTile = 256;
    if (axes == 1 && usage.intendedGroupSize)
        return usage.intendedGroupSize;
    if (axes == 1 && dimensions > 1 && usage.tile && *usage.tile % warp == 0 &&
        usage.tile <= largestRowTile)
        return usage.tile;
    if (axes == 2 && usage.tile && usage.tile <= largestSquareTile)
        return usage.tile;
    if (axes == 2 && usage.intendedGroupSize) {
        const std::int64_t side = std::llround(std::sqrt(*usage.intendedGroupSize));
        if (side * side == usage.intendedGroupSize)
            return side;
    }
    return std::nullopt;
}

} // namespace

std::optional<Extent> groupShapeFor(const KernelUsage &usage, int dimensions)
{
    int axes = 0;
    for (int d = 0; d < dimensions; ++d)
        axes += needsFlatGroupAlong(usage, d) ? 0 : 1;
    std::optional<std::int64_t> side = suggestedSide(usage, axes, dimensions);
    std::array fixed{usage.axes[0].assertedSide, usage.axes[1].assertedSide,
                     usage.axes[2].assertedSide};
    if (!fixed[0] && side.value_or(0) < 16 && axes == 2 &&
        (usage.groupRowLength == 16 || usage.groupRowLength == 32)) {
        fixed[0] = usage.groupRowLength;
        side.reset();
    }
    Extent shape{1, 1, 1};
    bool isSuggested = side || axes < dimensions;
    for (int d = 0; d < dimensions; ++d) {
        isSuggested = isSuggested || fixed[d];
        shape[d] = fixed[d].value_or(
            needsFlatGroupAlong(usage, d) ? 1 : side.value_or(usualGroupSide(axes)));
    }
    // A fixed side may make the group too large, and __launch_bounds__ is a limit too.
    const bool hasFixedSide = fixed[0] || fixed[1] || fixed[2];
    const std::int64_t limit = usage.intendedGroupSize.value_or(hasFixedSide ? 128 : INT64_MAX);
    for (int turn = 0; turn < 30 && volume(shape) > limit; ++turn) {
        if (const int d = 2 - turn % 3; !fixed[d] && shape[d] > 1) {
            shape[d] /= 2;
            isSuggested = true;
        }
    }
    return isSuggested ? std::optional(shape) : std::nullopt;
}

bool needsOneGroupAlong(const KernelUsage &usage, int axis)
{
    return axis > 0 && axis < usage.dimensions && !usage.mayReadOtherIds && usage.readsGridId &&
           !usage.axes[axis].tellsGroupsApart;
}

} // namespace kwb
