#pragma once

#include "common/model/Profile.h"

namespace kwb {

/// The counts of a profile, as the source editors show them.
struct LineHeat {
    std::string key; ///< identifies the profile and its device; empty if there is no profile
    std::vector<LineProfile> lines;
    bool isStale = false; ///< the source or the arguments have changed since the profile
};

} // namespace kwb
