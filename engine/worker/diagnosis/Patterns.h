#pragma once

#include "worker/execution/Backend.h"
#include "worker/execution/Monitor.h"

namespace kwb {

/// The checks that need nothing but the device: runs the plan with one pattern and then with
/// another in the memory that it must not read, and sees whether its output cares, and whether the
/// guard zones around its buffers are left alone. They name an element, but no line.
Diagnosis comparePatterns(Context &context, Monitor &monitor, const Diagnose &request);

} // namespace kwb
