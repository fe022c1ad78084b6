#pragma once

#include "common/model/Point.h"
#include "control/scenario/Configurations.h"

#include <algorithm>

namespace kwb {

/// One curve of a chart: the measurements of one device, with one point for each size n. If
/// parameters are tuned, each set of their values (a configuration) has its own series.
struct Series {
    Device device;
    std::vector<Point> points;
    Configuration parameters; ///< empty unless the scenario is tuned
    Peaks peaks;

    /// The name of the series in a legend or a table.
    std::string label() const
    {
        return device.name + " (" + device.id() + ')' +
               (parameters.empty() ? "" : ", " + configurationText(parameters));
    }

    /// The device that measured the point, which may differ when several workers share a sweep.
    const Device &deviceOf(const Point &point) const
    {
        return point.device ? *point.device : device;
    }

    /// The last point of size `n`, or null.
    const Point *at(std::int64_t n) const
    {
        const auto found = std::find_if(points.rbegin(), points.rend(),
                                        [n](const Point &point) { return point.n == n; });
        return found != points.rend() ? &*found : nullptr;
    }
};

} // namespace kwb
