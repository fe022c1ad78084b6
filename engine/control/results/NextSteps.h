#pragma once

#include "control/results/Run.h"

// What is worth trying after a run. A finding knows the remedies for its own cause. These functions
// add the commands that suit the kind of run, and put the most promising first.

namespace kwb {

/// What to try about one finding of one of the run's points.
std::vector<Remedy> remediesFor(const Run &run, const Point &point, const Finding &finding);

/// What to try after the run, for a user who looks at `point` of the series with this index.
std::vector<Remedy> nextSteps(const Run &run, int series, const Point &point);

} // namespace kwb
