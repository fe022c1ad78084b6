#pragma once

#include "common/model/Plan.h"

namespace kwb {

/// OpenCL C to put in front of a program, so that under a global offset every index and size
/// function gives what it would in the whole launch.
///
/// The launch's size is baked in only if the program can ask for it, since that costs a build for
/// each n.
std::string chunkPrelude(const Program &program, const LaunchPlan &launch);

} // namespace kwb
