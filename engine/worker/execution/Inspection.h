#pragma once

#include "common/model/Point.h"
#include "worker/execution/BufferSet.h"

// What is learnt from the buffers after the last pass.

namespace kwb {

/// A finding for each output that holds NaN or infinity.
std::vector<Finding> scanForNonFinite(const BufferSet &buffers);

/// A result that needs a check is left without its value.
NamedResult reduce(const ResultPlan &result, const BufferSet::Buffer &buffer);

} // namespace kwb
