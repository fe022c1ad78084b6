#pragma once

// What the checks on the GPU and the host share. NVRTC compiles this too, so it includes nothing.

namespace kwb {

using U32 = unsigned;
using U64 = unsigned long long;

/// What shared memory and a function's frame are filled with: a NaN as a float and as a double.
constexpr U32 poisonWord = 0xfff5a5a5;
constexpr int maxRegions = 256;
constexpr U32 anyRegion = maxRegions;
/// A floating-point site has a record for each kind of fault, and others use the first.
constexpr int recordsPerSite = 4;

/// Threads are numbered from the first of the chunk.
struct SiteRecord {
    U64 count;
    U32 order; ///< among all records, from 1
    U32 first; ///< the lowest thread's number, inverted, so that zero can stand for none
    /// Three values in halves. Each lies under its thread's inverted number, so that the largest is
    /// the lowest thread's, with no lock.
    U64 halves[6];
};

struct TraceRecord {
    U64 address;
    U32 thread;
    U32 site;
    U32 value;
    U32 changes : 1;
    U32 inShared : 1;
    U32 region : 16;
};

struct CheckedRegion {
    U64 address;
    U64 bytes;
    U64 isTraced;
};

struct CheckState {
    U64 records; ///< addresses, like the next
    U64 trace;
    U64 traceCapacity; ///< 0 turns the trace off
    U64 firstBlock;
    U64 allowedNs;
    U32 regionCount;
    U32 hasOtherMemory; ///< such as a heap, so that only a near miss is known to be out of bounds

    U64 startNs;
    U64 traceLength;
    U32 recordsUsed;
    U32 confirmed;
    U32 stopped; ///< by the time. What happens after that means nothing.
    CheckedRegion regions[maxRegions];
};

} // namespace kwb
