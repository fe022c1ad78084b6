#pragma once

#include "worker/execution/BufferSet.h"
#include "worker/faults/FaultMessages.h"

// The memory that a launch may access besides whole buffers that it takes as arguments.

namespace kwb {

/// The region of an argument. A pointer to an offset may go anywhere in its buffer, but a
/// sub-buffer of a stated size has bounds of its own.
PlacedRegion regionOfArgument(const Parameter &parameter, const Argument &argument,
                              BufferSet &buffers);

/// The regions of the buffers that stored pointers may lead to.
std::vector<PlacedRegion> regionsBehindPointers(const BufferSet &buffers);

/// Gives the sub-buffers of the plan's only launch buffers of their own, so that a simulator knows
/// their bounds. Sub-buffers that overlap stay in one buffer, so that races between them are seen.
void separateSubBuffers(Plan &plan, std::uint64_t seed);

} // namespace kwb
