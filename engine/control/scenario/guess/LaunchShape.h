#pragma once

#include "control/scenario/guess/KernelUsage.h"

namespace kwb {

/// The shape of a group that the kernel's source suggests, or nothing if the usual shape will do.
std::optional<Extent> groupShapeFor(const KernelUsage &usage, int dimensions);

/// Whether more than one group along this axis would only repeat the first group's work, because
/// the kernel reads the local id of the axis and no other.
bool needsOneGroupAlong(const KernelUsage &usage, int axis);

} // namespace kwb
