#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// Finds the mistakes that do not depend on n or on the device: bad syntax, unknown names and
/// types. Throws InputError, with file and line for what came from a file.
void validate(const Scenario &scenario);

} // namespace kwb
