#pragma once

#include "worker/execution/Backend.h"
#include "worker/execution/Monitor.h"

namespace kwb {

/// Starts this worker again under compute-sanitizer, once for memcheck and once for racecheck,
/// gives each the request, and reads their logs.
Diagnosis runSanitizer(Monitor &monitor, const Diagnose &request);

/// Whether this is one of those workers.
bool isUnderSanitizer();
/// Their part: runs the launches, as far as the time allows.
Diagnosis replayUnderSanitizer(Context &context, Monitor &monitor, const Diagnose &request);

} // namespace kwb
