#pragma once

#include "worker/diagnosis/GroupRunner.h"
#include "worker/faults/TimeBudget.h"
#include "worker/trail/TrailSearch.h"

namespace kwb {

/// Runs a chunk under the checks. If the chunk holds the work-item of a search, that search is
/// given, and the work-item's values must be recorded for it. Returns the most groups that the next
/// chunk may have, or 0 to stop.
using RecordingRun = std::function<std::int64_t(TrailSearch *, const Chunk &, const TimeBudget &)>;

/// Whether addTrails() has anything to do.
bool needsTrails(const Diagnose &request, const Diagnosis &diagnosis);

/// Gives trails to the findings of `diagnosis`, and to those that the request lists. For each of
/// their work-items, its work-group runs again alone, from the launch's initial buffers. If a fault
/// does not come back, the groups that ran before it in the diagnosis run first. `launch` counts in
/// the runner's plan. A failure of the device only costs the trails. `enlargeRecorder` returns true
/// if the recorder has run out of room and has been given more, so that the run is worth repeating.
void addTrails(Diagnosis &diagnosis, const Diagnose &request, GroupRunner &runner, int launch,
               Monitor &monitor, const RecordingRun &run,
               const std::function<bool()> &enlargeRecorder = {});

} // namespace kwb
