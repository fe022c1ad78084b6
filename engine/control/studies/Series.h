#pragma once

#include "common/model/Point.h"
#include "control/scenario/Configurations.h"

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

    /// The last one with that n, or null.
    const Point *at(std::int64_t n) const
    {
        for (auto point = points.rbegin(); point != points.rend(); ++point) {
            if (point->n == n)
                return &*point;
        }
        return nullptr;
    }
};

} // namespace kwb
