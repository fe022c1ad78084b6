#pragma once

#include "worker/profile/CountedProgram.h"

namespace kwb {

/// Does Context::buildCounted() for a GPU whose context is current.
std::shared_ptr<CountedProgram> countedCudaProgram(const Device &device, const Program &program,
                                                   std::span<const LaunchPlan> launches,
                                                   bool asWritten);

} // namespace kwb
