#pragma once

#include "control/scenario/Setup.h"
#include "control/studies/Series.h"
#include "control/studies/Study.h"

namespace kwb {

/// A point together with its position in a run: `run.series[series].points[index]`.
struct IndexedPoint {
    int series = 0;
    int index = 0;
    Point point;
    bool replaces = false; ///< the point replaces an earlier measurement at that position
};

/// The results measured so far, with a copy of the settings that produced them. A point is the
/// measurement at one size n. A series holds the points of one device and one configuration, which
/// is a choice of values for the tuning parameters.
struct Run {
    std::string id;
    Setup setup;
    std::vector<Series> series;
    std::string name;    ///< given by the user; may be empty
    std::string created; ///< ISO 8601, in UTC

    /// Makes a run with a new id, and an empty series for each device and configuration. Throws
    /// InputError.
    static Run of(Setup setup);

    /// An id such as "20261230-061500-3fa9c2", from the time in UTC and a random number.
    static std::string newId();

    /// Adds or replaces points, and returns them with their positions.
    std::vector<IndexedPoint> add(const std::vector<SeriesPoint> &points);
    bool isTuning() const
    {
        return !series.at(0).parameters.empty() || !series.back().parameters.empty();
    }
    /// A set-up that runs only the series `index`: one device and one configuration.
    Setup setupOf(int index) const;
    /// Whether a point failed or has an error or a warning.
    bool hasProblems() const;
};

} // namespace kwb
