#pragma once

#include "worker/execution/Backend.h"
#include "worker/execution/Monitor.h"

namespace kwb {

/// Replays the request's launch on the GPU with checks in its PTX, twice: for what the GPU can
/// judge by itself, and then with a trace of its accesses and barriers for the host to judge.
Diagnosis replayWithChecks(Context &context, int architecture, Monitor &monitor,
                           const Diagnose &request);

} // namespace kwb
