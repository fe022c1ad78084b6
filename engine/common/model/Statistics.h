#pragma once

#include "common/model/Units.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace kwb {

inline Milliseconds median(std::vector<Milliseconds> times)
{
    std::ranges::sort(times);
    return wholeNanoseconds((times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2);
}

/// The median absolute deviation, scaled to match a standard deviation, relative to the median.
/// One pass that was interrupted by another program does not move it.
inline std::optional<double> noisePercent(std::vector<Milliseconds> times)
{
    const Milliseconds middle = median(times);
    if (times.size() < 2 || middle <= Milliseconds::zero())
        return std::nullopt;
    for (Milliseconds &time : times)
        time = std::chrono::abs(time - middle);
    return 100 * 1.4826 * (median(times) / middle);
}

} // namespace kwb
