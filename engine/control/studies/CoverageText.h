#pragma once

#include "common/model/Point.h"

// How far a diagnosis got, in words that claim no more than that.

namespace kwb {

/// A note for each instrument's checks that ran, and one for each that did not.
std::vector<Finding> coverageNotes(const std::vector<Coverage> &coverage);

/// "Found 2 errors: ..." or "Found nothing in 3% of the work-groups. ..."
std::string diagnosisText(const Point &point);

} // namespace kwb
