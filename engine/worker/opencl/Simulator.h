#pragma once

#include "worker/execution/Backend.h"
#include "worker/execution/Monitor.h"

namespace kwb {

/// Replays the request's launch in Oclgrind, with our plugin watching. The process must not have
/// called OpenCL before, and sees no other device afterwards: Oclgrind claims to be of every type.
Diagnosis simulate(Backend &backend, Monitor &monitor, const Diagnose &request);

} // namespace kwb
