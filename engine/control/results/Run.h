#pragma once

#include "control/scenario/Setup.h"
#include "control/studies/Study.h"

namespace kwb {

struct Series {
    Device device;
    std::vector<Point> points;

    /// What a legend or a table calls it.
    std::string label() const;
};

/// A sweep's results so far, with a snapshot of the set-up that made them.
struct Run {
    std::string id;
    Setup setup;
    std::vector<Series> series;

    /// With a new id, and a series for each device.
    static Run of(Setup setup);

    void add(const std::vector<SeriesPoint> &points);
    /// Whether a point failed or has an error or a warning.
    bool hasProblems() const;
};

} // namespace kwb
