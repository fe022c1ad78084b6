#pragma once

#include "watch/cuda/Cupti.h"

namespace kwb {

/// Whether the driver function launches one kernel, with its arguments.
bool isLaunch(CUpti_CallbackId function);
/// Counts the launch, and prepares to catch it. Call this as the program enters the driver.
void enterLaunch(CUpti_CallbackId function, const CUpti_CallbackData &data);
/// Waits for the launch if it is being checked, unless it takes long. Call this on the same thread,
/// as the driver returns.
void leaveLaunch(const CUpti_CallbackData &data, bool wasAccepted);
/// Waits until the launches that are being checked have been reported.
void settleLaunches();

} // namespace kwb
