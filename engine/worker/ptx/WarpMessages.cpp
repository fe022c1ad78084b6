#include "worker/ptx/WarpMessages.h"

#include <fmt/core.h>

namespace kwb {

FaultMessage warpFault(const std::string &function, WarpFault fault,
                       const std::array<U64, 3> &details)
{
    const auto [mask, lane, other] = details;
    const char *const limitLanes =
        "Let all lanes of the warp take part, and give the idle ones a neutral value. Or shuffle "
        "only "
        "among the lanes that do, with a smaller width or a test of the source lane.";
    if (fault == WarpFault::OutsideMask)
        return {
            fmt::format(
                "Lane {} calls {} with the mask {:#010x}, which does not include that lane.", lane,
                function, mask),
            "Each lane that makes the call must be in its mask. Put the call under the condition "
            "that the mask was made from."};
    if (fault == WarpFault::BadWidth)
        return {fmt::format("{} is given a width of {}.", function, static_cast<int>(mask)),
                "The width must be a power of two, and at most 32."};
    if (fault == WarpFault::NeverArrives)
        return {fmt::format("Lane {} waits in {} for the lanes {:#010x} of its mask {:#010x}, "
                            "which never call it.",
                            lane, function, other, mask),
                "Move the call out of the branch, or take the mask from __ballot_sync() before the "
                "branch."};
    return {fmt::format("In {}, lane {} reads from lane {}, which {}, so the value is undefined.",
                        function, lane, other,
                        (mask >> other & 1) == 0 ? fmt::format("is not in the mask {:#010x}", mask)
                                                 : "has exited or does not exist"),
            limitLanes};
}

} // namespace kwb
