#pragma once

#include "worker/execution/Backend.h"

namespace kwb {

/// Answers a Measure that asks for a profile. The rewritten kernels run twice: first every
/// work-item counts the code that it runs, and then a sample, sized by those counts, records its
/// addresses. Where the compiler has reshaped the lines, a build as written counts them once more.
Point profileLines(Context &context, Monitor &monitor, const Measure &request);

} // namespace kwb
