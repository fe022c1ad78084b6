#pragma once

// The data that the host shares with SurveyRuntime.cu. NVRTC compiles this file after CheckState.h.

#ifndef __CUDACC_RTC__
#include "worker/ptx/CheckState.h"
#endif

namespace kwb {

/// A shadow cell numbers the blocks of a launch with this many bits.
constexpr int blockNumberBits = 24;
constexpr int maxOutputs = 32;
/// Each thread has these words of state, followed by a count of written elements for each output.
enum ThreadWord { BarrierCount, WarpBarrierCount, BarrierHash, HashOfBlock, FirstElementCount };
/// The size of the state that a thread keeps for each running sum.
constexpr int runningSumBytes = 72;

/// Where the survey keeps what it learns about one region. An address is 0 if it is not needed.
struct SurveyedRegion {
    U64 cells;         ///< the address of a 64-bit shadow cell for every 2^cellShift bytes
    U64 cellsPerBlock; ///< for shared memory, which each block has its own copy of; otherwise 0
    U64 readBits;      ///< the address of a bit for each element, which is set by a read
    U64 writtenBits;
    U32 cellShift;
    U32 elementBytes;
    U64 output; ///< an index into SurveyState::outputs, if there are `writtenBits`
};

/// How the threads have shared the writing of one buffer.
struct SurveyedOutput {
    /// Each of these has 1 plus the highest element that was written in its upper half. The lower
    /// halves are the site times 1024 plus the thread's number in its block, and the block.
    U64 lastStore;
    U64 lastBlock;
    U32 hasIdleThread;
    U32 fewest; ///< the complement of the lowest count, other than 0, of a thread's elements
    U64 most;
};

/// The global variable kwb_survey.
struct SurveyState {
    U64 threads;  ///< the address of the words of state for each thread of a chunk
    U64 suspects; ///< the address of a byte for each block, which is set if the block may be faulty
    U64 outputCount;

    // The GPU writes these members.
    U64 endedThreads;
    U32 hasSuspects;
    U32 crossesBlocks; ///< two blocks may race with each other
    SurveyedOutput outputs[maxOutputs];

    SurveyedRegion regions[maxRegions];
};

} // namespace kwb
