#pragma once

#include "common/model/Point.h"
#include "control/scenario/Configurations.h"

#include <algorithm>

namespace kwb {

/// A device's ceilings, as far as they have been measured.
struct Peaks {
    std::optional<double> gigabytesPerSecond;
    std::optional<double> gigaflops;
};

/// The points of one device in one configuration.
struct Series {
    Device device;
    std::vector<Point> points;
    Configuration parameters;
    Peaks peaks;

    /// What a legend or a table calls it.
    std::string label() const
    {
        return device.name + " (" + device.id() + ')' +
               (parameters.empty() ? "" : ", " + configurationText(parameters));
    }

    const Device &deviceOf(const Point &point) const
    {
        return point.device ? *point.device : device;
    }

    /// The last one with that n, or null.
    const Point *at(std::int64_t n) const
    {
        const auto found = std::find_if(points.rbegin(), points.rend(),
                                        [n](const Point &point) { return point.n == n; });
        return found != points.rend() ? &*found : nullptr;
    }
};

} // namespace kwb
