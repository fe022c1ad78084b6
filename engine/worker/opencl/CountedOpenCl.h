#pragma once

#include "worker/profile/CountedProgram.h"

namespace kwb {

/// Does Context::buildCounted() for an OpenCL device.
std::shared_ptr<CountedProgram> countedOpenClProgram(Context &context, const Program &program,
                                                     std::span<const LaunchPlan> launches);

} // namespace kwb
