#pragma once

#include "worker/faults/SourceFiles.h"
#include "worker/profile/CodeMap.h"
#include "worker/ptx/PtxModule.h"

namespace kwb {

/// What the count pass is to count.
struct CountPassOptions {
    PtxNames kernels;
    bool isDebugBuild = false;   ///< the compiler has kept each line as it was written
    bool followsAccesses = true; ///< if not, only the user's functions are counted
};

/// Makes the kernels count the lanes that run each basic block, and record a sample of their
/// accesses. Every kernel gets a further parameter, the address of its counters (see
/// CounterLayout). The module must have been through runBinaryPass(), and must go through
/// runChunkPass() next. Throws PassDeclined.
CodeMap runCountPass(PtxModule &module, const CountPassOptions &options,
                     const SourceFiles &sources);

} // namespace kwb
