#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// Enlarges a guessed count, which suits a launch without an offset, in the proportion in which the
/// launch's offset raises the highest global id. The flag says whether the count grows with the
/// launch. A count that does not is returned as it is.
std::pair<std::string, bool> withRoomForOffset(std::pair<std::string, bool> guess,
                                               const LaunchSpec &launch);

} // namespace kwb
