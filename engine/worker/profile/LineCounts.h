#pragma once

#include "common/model/Profile.h"
#include "worker/profile/CounterBuffer.h"

namespace kwb {

/// Everything that was counted on one source line, scaled up from the sample to the whole run.
struct LineCounts {
    double executions = 0;
    double issues = 0; ///< instructions, counted once for each warp that runs them
    // These three are sums over the instructions whose active lanes are known.
    double knownIssues = 0;
    double activeLanes = 0;
    double scatteredIssues = 0;
    double warpRuns = 0; ///< how often a warp ran the line's busiest block

    double integerOperations = 0;
    double flops = 0;
    double doubleFlops = 0;
    double matrixFlops = 0;
    double doubleIssues = 0;
    double conversionIssues = 0; ///< between float and double

    double loadedBytes = 0;
    double storedBytes = 0;
    double localBytes = 0;
    double privateSectors = 0; ///< moved for arrays that do not fit in registers
    AccessCost global;         ///< without atomics, as is `local`
    AccessCost globalAtomics;
    AccessCost local;
    AccessCost localAtomics;
    // The accesses that are poor, each judged alone, since good ones on the line would hide them.
    AccessCost poorGlobal;
    AccessCost poorLocal;
    double busiestSectorUpdates = 0; ///< the atomic updates that one sector takes in turn
    bool lacksLocalSample = false;   ///< an access to local memory ran, but the sample missed it
    bool isEstimate = false;         ///< the sample holds only some of the line's accesses

    double activeShare() const { return activeLanes / (warpLanes * knownIssues); }
    void add(const LineCounts &other);
};

using CountsByLine = std::map<SourceLocation, LineCounts>;

/// Joins a launch's exact counts with its sample. `privateBytes` is the memory that the compiler
/// says each work-item takes, which tells what arrays it has not kept in registers.
CountsByLine countsByLine(const CodeMap &code, const std::vector<BlockCount> &blocks,
                          const Sample &sample, std::int64_t privateBytes = 0);

/// The figures that users see, without the line's text. `allIssues` is that of all lines.
LineProfile profileOf(const SourceLocation &place, const LineCounts &counts, double allIssues);

} // namespace kwb
