#pragma once

#include "worker/execution/BufferSet.h"

namespace kwb {

/// Matches a launch's arguments with the kernel's parameters, and gives each value the parameter's
/// type. Throws WorkError if they disagree, or if a value does not fit. Marks the buffers that the
/// kernel can write; a buffer that is not allocated yet is bound as null.
std::vector<BoundArgument> bindArguments(const Signature &signature, const LaunchPlan &launch,
                                         BufferSet &buffers);

} // namespace kwb
