#pragma once

#include "common/model/Plan.h"
#include "worker/ptx/CheckSite.h"

namespace kwb {

/// Describes an access to a CUDA surface that is out of bounds or misaligned. The first of the
/// coordinates counts bytes.
FaultMessage surfaceFault(const BufferPlan &image, const CheckSite &site, Fault fault,
                          const Extent &coordinates);

/// Names the pixel that has this address in the trace, as in "out(3, 7)".
std::string tracedPixelText(const BufferPlan &image, std::uint64_t address);

} // namespace kwb
