#pragma once

#include "control/results/Run.h"

namespace kwb {

/// The table of a profile's lines, with its totals and its remarks. Empty if the point has none.
std::string profileTable(const Point &point);

} // namespace kwb
