#pragma once

#include "worker/execution/BufferSet.h"

namespace kwb {

/// The size of an argument of the kind LocalMemory.
std::int64_t localBytesOf(const Argument &argument, const Parameter &parameter);

/// Matches a launch's arguments with the kernel's parameters, and converts each value to its
/// parameter's type. Throws WorkError if they do not match, or if a value does not fit. Also marks
/// the buffers that the kernel can write. A buffer that is not allocated yet is bound as null.
std::vector<BoundArgument> bindArguments(const Signature &signature, const LaunchPlan &launch,
                                         BufferSet &buffers);

/// Picks the arguments that are passed by value from the result of bindArguments().
std::vector<ValueArgument> valueArguments(const Signature &signature, const LaunchPlan &plan,
                                          const std::vector<BoundArgument> &bound, int launch);

} // namespace kwb
