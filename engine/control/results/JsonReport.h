#pragma once

#include "control/results/Run.h"

// The JSON that scripts rely on. Counts are exact integers, and what is not known is null.

namespace kwb {

std::string toJson(const Run &run);
/// On one line, as the history keeps it.
std::string toJson(const Point &point);
std::string toJson(const Inventory &inventory);
std::string toJson(const std::vector<Scenario> &scenarios);

} // namespace kwb
