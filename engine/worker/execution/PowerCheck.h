#pragma once

#include "worker/execution/Checks.h"

namespace kwb {

/// Measures each of `actual` against MPFR's power of the initial `bases` and `exponents`. The
/// check's tolerance is in ULP.
CheckOutcome checkPowers(const CheckPlan &check, const BufferSet::Buffer &actual,
                         const BufferSet::Buffer &bases, const BufferSet::Buffer &exponents);

} // namespace kwb
