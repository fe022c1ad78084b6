#pragma once

#include "common/model/Finding.h"

#include <vector>

namespace kwb {

/// Joins what the checks on an OpenCL device and the simulator found in one launch. A fault that
/// both found keeps the simulator's words, and the count of the one that saw more of it.
std::vector<Finding> mergedFindings(std::vector<Finding> onDevice, std::vector<Finding> simulated);

} // namespace kwb
