#pragma once

#include "control/results/Run.h"

// Set-ups that repeat an earlier run on the devices that are present today. A stored run may come
// from another machine, so its devices are matched by API and name. The set-ups still need
// loadInputs(). The functions throw InputError.

namespace kwb {

/// The set-up of the one curve (`series`) to which the measurement `point` belongs.
Setup setupOfPoint(const Run &run, int series, const Point &point, const Inventory &inventory);

/// The set-up of the whole run. It uses `fallback` if none of the run's own devices is present.
Setup setupOfRun(const Run &run, const Inventory &inventory, const std::vector<Device> &fallback);

} // namespace kwb
