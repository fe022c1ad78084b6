#pragma once

#include "common/model/Plan.h"
#include "worker/opencl/OpenCl.h"

namespace kwb {

/// Throws a WorkError if the launch has partial groups, which OpenCL calls non-uniform work-groups,
/// and the device or the program's build options do not allow them.
void checkPartialGroups(const LaunchPlan &launch, const Program &program, const cl::Device &device);

} // namespace kwb
