#pragma once

#include "control/results/Run.h"

// The JSON that scripts rely on. Counts are exact integers, and what is not known is null.

namespace kwb {

std::string toJson(const Run &run);
std::string toJson(const Inventory &inventory);
std::string toJson(const std::vector<Scenario> &scenarios);

} // namespace kwb
