#pragma once

// The data that the host shares with the run-time checks that are inserted into a kernel. A site is
// one inserted check, a region is a buffer or a variable, and a chunk is the part of the launch
// that is running. NVRTC compiles this file too, so the file must include nothing.

namespace kwb {

using U32 = unsigned;
using U64 = unsigned long long;

/// The word that fills unwritten shared memory and stack frames. It is a NaN as a float, and two of
/// them are a NaN as a double.
constexpr U32 poisonWord = 0xfff5a5a5;
constexpr int maxRegions = 256;
constexpr U32 anyRegion = maxRegions;       ///< the number of a region that is not known
constexpr U32 frameRegion = maxRegions + 1; ///< stands for the private arrays of a function
/// A site has a record for each FloatFault, AccessFault or WarpFault, or uses only its first ones.
constexpr int recordsPerSite = 4;

enum class AccessFault { OutOfBounds, Misaligned, WritesConstant, AtomicOnLocal };
enum class WarpFault { OutsideMask, AbsentSource, BadWidth, NeverArrives };
enum class ShuffleMode { Up, Down, Xor, Index };
/// What a synchronising instruction does to the order of a block's accesses.
enum class SyncEvent { Barrier, PartialBarrier, WarpBarrier, Other };

// Flags that describe an access to kwb_access.
constexpr U32 accessWrites = 1;
constexpr U32 accessIsAtomic = 2;
constexpr U32 accessByLibrary = 4; ///< which may use memory of its own

/// Why a checked kernel is run. The checks are fast only for Faults, where an access that is in
/// bounds calls no function.
enum class CheckPurpose : U32 {
    Faults, ///< to find the faults that a single thread can see
    Survey, ///< see SurveyRuntime.cu
    Trace   ///< to list accesses and barriers for the host
};

/// The floating-point types that the checks know. Pairs come last.
enum class FloatFormat { F32, F64, F16, Bf16, F16x2, Bf16x2, F32x2 };
/// A flag for kwb_origin: a constant that is not finite counts as an origin too.
constexpr U32 reportsConstants = 8;

/// Counts the faults of one kind at one site, and keeps the details of the lowest faulting thread.
/// Threads are numbered from the start of the chunk.
struct SiteRecord {
    U64 count;
    U32 order;        ///< 1 for the first record that had a fault, 2 for the next, and so on
    U32 lowestThread; ///< the bitwise complement of the lowest thread's number, or 0 for no thread
    /// Three 64-bit details, such as operands, split into 32-bit halves. Each half has
    /// `lowestThread` in its upper bits, so that atomicMax keeps the lowest thread's halves without
    /// a lock.
    U64 halves[6];
};

/// A memory access or a synchronisation event, from which the host finds races.
struct TraceRecord {
    U64 address;
    U32 thread;
    U32 site;
    U32 value;       ///< a hash of the value that is stored
    U32 changes : 1; ///< the store changes what the memory held
    U32 inShared : 1;
    U32 region : 16;
};

/// The bounds of a buffer or a variable.
struct CheckedRegion {
    U64 address;
    U64 bytes;
    U64 isTraced; ///< 0 for read-only memory, which cannot have a race
};

constexpr U32 maxSurfaces = 64;
/// In the trace, a pixel's address has its surface's number above this many bits of offset.
constexpr int surfaceAddressShift = 56;

/// An entry of the global array kwb_surfaces, which the host writes if the launch has surfaces.
struct CheckedSurface {
    U64 object;
    U32 rowBytes; ///< 0 in an unused entry
    U32 height;
    U32 depth;
};

/// The global variable kwb_state. The host writes it before each chunk, and reads it afterwards.
struct CheckState {
    U64 records; ///< the device address of the SiteRecords
    U64 trace;   ///< the device address of the TraceRecords
    U64 traceCapacity;
    U64 firstBlock;
    U64 allowedNs; ///< threads that are in a loop exit after this time
    U32 regionCount;
    /// The kernel may use memory outside the regions, such as a heap. An address is then reported
    /// only if it is close to a region.
    U32 hasOtherMemory;
    CheckPurpose purpose;
    U32 unused; ///< fills the gap, so that every byte has a defined value

    // The GPU writes the members below. Only the buffers' entries in `regions` come from the host.
    U64 startNs;
    U64 traceLength;
    U32 recordsUsed;
    U32 confirmed; ///< the Taint bits of the faults whose bad values the kernel has used
    U32 stopped;   ///< the time ran out; threads have exited early, so later faults are ignored
    CheckedRegion regions[maxRegions];
};

} // namespace kwb
