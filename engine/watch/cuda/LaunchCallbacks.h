#pragma once

#include "watch/cuda/Cupti.h"

namespace kwb {

/// Whether the driver function launches one kernel, with its arguments.
bool isLaunch(CUpti_CallbackId function);
/// Counts the launch, and prepares to catch it. Call this as the program enters the driver.
void enterLaunch(CUpti_CallbackId function, const CUpti_CallbackData &data);
/// Waits for the launch if it is being checked. Call this on the same thread, as the driver
/// returns.
void leaveLaunch(bool wasAccepted);

} // namespace kwb
