#pragma once

#include "control/watch/Replayer.h"
#include "control/watch/WatchSettings.h"
#include "control/watch/WatchedProcess.h"

namespace kwb {

/// What became of a candidate: a catch, a finding that says why it is none, or nothing at all.
struct ExaminationResult {
    std::optional<Catch> caught;
    std::optional<Finding> finding;
};

/// Turns a candidate into a scenario, replays it where the catch needs confirming, and saves it
/// under `settings.outFolder`. Takes seconds. Throws only ReplayCancelled.
ExaminationResult examine(const Candidate &candidate, const WatchSettings &settings,
                          Replayer &replayer);

} // namespace kwb
