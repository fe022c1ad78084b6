#pragma once

#include "worker/faults/FaultMessages.h"
#include "worker/faults/SourceFiles.h"
#include "worker/faults/TailChecker.h"
#include "worker/faults/TimeBudget.h"
#include "worker/trail/TrailSearch.h"

// The interface between the OpenCL worker and its Oclgrind plugin. The two are always built
// together, so they can share C++ types.

namespace kwb {

/// The inputs and the results of checking one simulated launch, which may run in several parts
/// (chunks).
struct Observation {
    const LaunchPlan &launch;
    TailChecker tailChecker;
    const SourceFiles &sources;
    std::vector<Region> arguments; ///< for each kernel argument; empty unless it is a buffer
    std::vector<bool> isWritable;  ///< for each kernel argument
    TimeBudget timeBudget;
    std::int64_t memoryBytes = 0; ///< the memory budget of the whole process
    bool looksForHang = false;    ///< the work-group is known to time out, so look for its loop

    FaultLog log;
    std::int64_t groupsDone = 0;
    bool hasUnreliableImageReads = false; ///< Oclgrind gave the kernel wrong pixel values
    std::string whyStopped;               ///< set if a chunk was aborted
    /// Set if the search for races in global memory was given up because it used too much host
    /// memory. It is the number of work-groups that the search had covered by then.
    std::optional<std::int64_t> groupsCheckedForRaces;
    std::vector<PlacedRegion> behindPointers; ///< the buffers that stored pointers may lead to
    TrailSearch *trailSearch = nullptr;       ///< if set, its work-item's values are recorded
};

/// The plugin exports a function of this type and name. A call with an observation starts the
/// checks. A following call with null ends them and completes the log.
using ObserveFunction = void(Observation *);
inline constexpr const char *observeSymbol = "kwbObserve";

} // namespace kwb
