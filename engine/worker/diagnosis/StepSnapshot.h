#pragma once

#include "worker/execution/Backend.h"

namespace kwb {

/// Runs the time steps before the request's step, and returns the contents of each buffer that they
/// may have changed. If the request's symptom is a non-finite value, the step is tried too. A
/// kernel whose results vary from run to run may go bad at another step this time, and the answer
/// is then the state before that step.
Diagnosis takeStepSnapshot(Context &context, Monitor &monitor, const Diagnose &request);

} // namespace kwb
