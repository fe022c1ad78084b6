#pragma once

#include "common/model/Point.h"
#include "worker/execution/BufferSet.h"

// Functions that read the buffers after the kernels have run.

namespace kwb {

/// Returns a finding for each output buffer that holds NaN or infinity, apart from the initial
/// values that BufferPlan::allowInitialNonFinite excuses.
std::vector<Finding> scanForNonFinite(const BufferSet &buffers);

/// The number of NaNs and infinities in a buffer, without the excused initial ones.
std::int64_t countNonFinite(const BufferSet::Buffer &buffer);

/// Computes a named result, such as a sum, from a buffer. A result that needs the expected output,
/// such as the count of wrong values, is returned without a value.
NamedResult reduce(const ResultPlan &result, const BufferSet::Buffer &buffer);

} // namespace kwb
