#pragma once

#include "common/model/Plan.h"

namespace kwb {

/// What a chunk's global offset counts.
enum class OffsetUnit { WorkItems, Groups };

/// NVIDIA's driver keeps only 32 bits of an offset, so a very long launch on a GPU counts in
/// groups.
OffsetUnit offsetUnit(const LaunchPlan &launch, const Device &device);

/// OpenCL C to put in front of a program, so that under a global offset every index and size
/// function gives what it would in the whole launch.
///
/// The launch's size is baked in only if the program can ask for it, since that costs a build for
/// each n.
std::string chunkPrelude(const Program &program, const LaunchPlan &launch, OffsetUnit unit);

} // namespace kwb
