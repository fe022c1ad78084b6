// Device code for both APIs, which searches a region for the NaNs and infinities that a launch has
// written. The region's type is often unknown, so its bytes are read as each floating-point type.
// A device makes only a few NaN patterns, while integers and packed data show all the others too.
//
// The result has three bits for each FloatType: an infinity, a NaN as devices make it, and any
// other NaN. Suspects.cpp reads them.

#ifdef __OPENCL_VERSION__
#define DEVICE static
#define GLOBAL __global
#define LOAD_QUAD(data, index) vload4(index, (const __global uint *)(data))
typedef ulong u64;
#else
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define LOAD_QUAD(data, index) ((const uint4 *)(data))[index]
typedef unsigned long long u64;
#endif
typedef unsigned int u32;

enum { IsInfinity = 1, IsUsualNaN = 2, IsOtherNaN = 4 };
enum { FloatShift = 0, DoubleShift = 3, HalfShift = 6, BFloatShift = 9 };

// Classifies a value by its top 32 or 16 bits. `exponent` is the type's mask for them, `sign` its
// sign bit, and `rest` the value's remaining bits.
DEVICE u32 classify(u32 top, u32 rest, u32 exponent, u32 sign)
{
    if ((top & exponent) != exponent)
        return 0;
    const u32 quietBit = (exponent >> 1) & ~exponent;
    const u32 magnitude = top & (sign - 1);
    if (magnitude == exponent && rest == 0)
        return IsInfinity;
    if ((magnitude == (exponent | quietBit) && rest == 0) || top == sign - 1)
        return IsUsualNaN;
    return IsOtherNaN;
}

DEVICE u32 classifyWord(u32 now, u32 before)
{
    // Small negative integers often stand beside floats in a struct, and prove nothing.
    if (now == before || now >= 0xffff0000u)
        return 0;
    u32 found = classify(now, 0, 0x7f800000u, 0x80000000u) << FloatShift;
    for (int shift = 0; shift < 32; shift += 16) {
        const u32 bits = (now >> shift) & 0xffffu;
        if (bits != ((before >> shift) & 0xffffu))
            found |= classify(bits, 0, 0x7c00u, 0x8000u) << HalfShift |
                     classify(bits, 0, 0x7f80u, 0x8000u) << BFloatShift;
    }
    return found;
}

DEVICE u32 classifyPair(u32 low, u32 high, u32 lowBefore, u32 highBefore)
{
    u32 found = classifyWord(low, lowBefore) | classifyWord(high, highBefore);
    if ((low != lowBefore || high != highBefore) && high != 0xffffffffu)
        found |= classify(high, low, 0x7ff00000u, 0x80000000u) << DoubleShift;
    return found;
}

// The word at a byte offset, with zeros past the end. The offset need not be aligned.
DEVICE u32 wordAt(const GLOBAL unsigned char *data, u64 offset, u64 bytes)
{
    u32 word = 0;
    for (u32 i = 0; i < 4 && offset + i < bytes; ++i)
        word |= (u32)data[offset + i] << 8 * i;
    return word;
}

// Whether all the bits of `high`, or all those of `low`, are set in a word.
#define MAY_BE_NON_FINITE(word) ((~(word)&high) == 0 | (~(word)&low) == 0)

// Searches the 16-byte quads from `first` to before `last`, in steps of `step`. Only a quad with
// all the exponent bits of `high` or `low` is compared with the copy from before the launch.
DEVICE u32 scanQuads(const GLOBAL unsigned char *now, const GLOBAL unsigned char *before, u64 first,
                     u64 last, u64 step, u32 high, u32 low)
{
    u32 found = 0;
    for (u64 i = first; i < last; i += step) {
        const uint4 a = LOAD_QUAD(now, i);
        if (MAY_BE_NON_FINITE(a.x) | MAY_BE_NON_FINITE(a.y) | MAY_BE_NON_FINITE(a.z) |
            MAY_BE_NON_FINITE(a.w)) {
            const uint4 b = LOAD_QUAD(before, i);
            found |= classifyPair(a.x, a.y, b.x, b.y) | classifyPair(a.z, a.w, b.z, b.w);
        }
    }
    return found;
}

// Searches the bytes from `first` on, which do not fill a quad or are not aligned for one.
DEVICE u32 scanBytes(const GLOBAL unsigned char *now, const GLOBAL unsigned char *before, u64 first,
                     u64 bytes, u64 step)
{
    u32 found = 0;
    for (u64 at = first; at < bytes; at += step)
        found |= classifyPair(wordAt(now, at, bytes), wordAt(now, at + 4, bytes),
                              wordAt(before, at, bytes), wordAt(before, at + 4, bytes));
    return found;
}

#ifdef __OPENCL_VERSION__

// In the OpenCL code, a scan also copies `now` to `next`, which then serves the following launch.
// That saves a command and a pass over the memory. `next` may be null, and so may `before`, which
// leaves only the copying.

// A copy is seldom read, and would push the program's own data out of a CPU's cache.
#ifdef __x86_64__
#define STORE_PAST_CACHE(value, place) __builtin_nontemporal_store(value, place)
#else
#define STORE_PAST_CACHE(value, place) (*(place) = (value))
#endif

// Scans consecutive quads. A CPU is much quicker if it first tests many at once with vector
// instructions.
DEVICE u32 scanOnCpu(const __global uchar *now, const __global uchar *before, __global uchar *next,
                     u64 first, u64 last, u32 high, u32 low)
{
    enum { QuadsPerBlock = 64 };
    u32 found = 0;
    for (; first + QuadsPerBlock <= last; first += QuadsPerBlock) {
        const __global uint *block = (const __global uint *)now + first * 4;
        uint16 fewestClear = ~0u; // 0 where a word has all the bits of a mask
#pragma unroll
        for (int i = 0; i < QuadsPerBlock / 4; ++i) {
            const uint16 words = vload16(i, block);
            fewestClear = min(fewestClear, min(~words & high, ~words & low));
            if (next)
                STORE_PAST_CACHE(words, (__global uint16 *)next + first / 4 + i);
        }
        if (before && any(fewestClear == 0))
            found |= scanQuads(now, before, first, first + QuadsPerBlock, 1, high, low);
    }
    for (u64 i = first; next && i < last; ++i)
        ((__global uint4 *)next)[i] = LOAD_QUAD(now, i);
    return before ? found | scanQuads(now, before, first, last, 1, high, low) : 0;
}

// Scans every get_global_size(0)-th quad. A GPU's buffers are aligned for whole quads.
DEVICE u32 scanOnGpu(const __global uchar *now, const __global uchar *before, __global uchar *next,
                     u64 quads, u32 high, u32 low)
{
    u32 found = 0;
    for (u64 i = get_global_id(0); i < quads; i += get_global_size(0)) {
        const uint4 words = ((const __global uint4 *)now)[i];
        if (next)
            ((__global uint4 *)next)[i] = words;
        if (before && any(MAY_BE_NON_FINITE(words)))
            found |= scanQuads(now, before, i, i + 1, 1, high, low);
    }
    return found;
}

// The first quad of a work-item on a CPU. It is aligned for a vector of four quads.
DEVICE u64 firstQuadOf(u64 id, u64 quads)
{
    return min(id * 4 * (quads / 4 / get_global_size(0) + 1), quads);
}

__kernel void kwb_watch_scan(const __global uchar *now, const __global uchar *before, u64 bytes,
                             u32 isCpu, volatile __global u32 *results, u32 slot,
                             __global uchar *next, u32 high, u32 low)
{
    const u64 id = get_global_id(0), size = get_global_size(0), quads = bytes / 16;
    u32 found = isCpu ? scanOnCpu(now, before, next, firstQuadOf(id, quads),
                                  firstQuadOf(id + 1, quads), high, low)
                      : scanOnGpu(now, before, next, quads, high, low);
    for (u64 at = quads * 16 + id; next && at < bytes; at += size)
        next[at] = now[at];
    if (before)
        found |= scanBytes(now, before, quads * 16 + id * 8, bytes, size * 8);
    if (found != 0 && (found & ~results[slot]) != 0)
        atomic_or(results + slot, found);
}

// The result is 1 if the region differs from its copy.
__kernel void kwb_watch_compare(const __global uchar *now, const __global uchar *before, u64 bytes,
                                u32 isCpu, volatile __global u32 *results, u32 slot)
{
    const u64 id = get_global_id(0), size = get_global_size(0), quads = bytes / 16;
    const u64 last = isCpu ? firstQuadOf(id + 1, quads) : quads;
    uint4 changed = 0;
    for (u64 i = isCpu ? firstQuadOf(id, quads) : id; i < last; i += isCpu ? 1 : size)
        changed |= LOAD_QUAD(now, i) ^ LOAD_QUAD(before, i);
    for (u64 at = quads * 16 + id; at < bytes; at += size)
        changed.x |= now[at] ^ before[at];
    if (any(changed != 0))
        results[slot] = 1;
}

#else

// One launch serves several regions, since each launch costs microseconds. blockIdx.y selects the
// region. WatchedContext.cpp has the same struct.
struct Batch {
    struct {
        unsigned char *now, *before;
        u64 bytes;
        u32 high, low;
    } regions[8];
};

#define BATCH_KERNEL extern "C" __global__ __launch_bounds__(512) void
#define SELECT_REGION                                                                              \
    const auto region = batch.regions[blockIdx.y];                                                 \
    const u64 id = blockIdx.x * blockDim.x + threadIdx.x, size = gridDim.x * blockDim.x;           \
    const u64 quads = (u64)region.now % 16 == 0 ? region.bytes / 16 : 0

// The program's allocations, sorted by address. WatchedContext.cpp fills the table.
struct Allocation {
    u64 start, end;
    u64 search; // the number of the last search that found a pointer into it
};
__device__ Allocation kwb_watch_allocations[65536];

// The search for stored pointers. WatchedContext.cpp has the same struct.
struct Search {
    u64 number;
    u64 lowest, span; // of the addresses in all allocations
    u64 allocations;
    unsigned char *hits; // one for each allocation, in host memory
};

DEVICE void notePointer(const Search &search, u64 word)
{
    if (word - search.lowest >= search.span)
        return;
    Allocation *found = kwb_watch_allocations;
    for (u32 count = search.allocations; count > 1; count -= count / 2)
        found += found[count / 2].start <= word ? count / 2 : 0;
    // Writing to the host is slow, and millions of pointers may lead into one allocation.
    if (word < found->end && found->search != search.number) {
        found->search = search.number;
        search.hits[found - kwb_watch_allocations] = 1;
    }
}

// The copy reads all memory anyway, so it looks for stored pointers as it goes.
BATCH_KERNEL kwb_watch_copy(const __grid_constant__ Batch batch,
                            const __grid_constant__ Search search)
{
    SELECT_REGION;
    // Several loads are under way before the first is looked at, which keeps the memory busy.
    enum { Loads = 4 };
    for (u64 first = id; first < quads; first += Loads * size) {
        ulonglong2 pairs[Loads] = {};
        for (int i = 0; i < Loads; ++i) {
            if (first + i * size < quads)
                pairs[i] = __ldg((const ulonglong2 *)region.now + first + i * size);
        }
#pragma unroll
        for (int i = 0; i < Loads; ++i) {
            if (first + i * size < quads)
                ((ulonglong2 *)region.before)[first + i * size] = pairs[i];
            notePointer(search, pairs[i].x);
            notePointer(search, pairs[i].y);
        }
    }
    for (u64 i = quads * 16 + id; i < region.bytes; i += size) {
        region.before[i] = region.now[i];
        if ((u64)(region.now + i) % 8 == 0 && i + 8 <= region.bytes)
            notePointer(search, *(const u64 *)(region.now + i));
    }
}

// `results` is in host memory, where atomics may not work, so each block has a word of its own.
BATCH_KERNEL kwb_watch_scan(const __grid_constant__ Batch batch, u32 *results)
{
    SELECT_REGION;
    __shared__ u32 ofBlock;
    if (threadIdx.x == 0)
        ofBlock = 0;
    __syncthreads();
    const u32 found =
        scanQuads(region.now, region.before, id, quads, size, region.high, region.low) |
        scanBytes(region.now, region.before, quads * 16 + id * 8, region.bytes, size * 8);
    if (found != 0)
        atomicOr(&ofBlock, found);
    __syncthreads();
    if (threadIdx.x == 0 && ofBlock != 0)
        results[blockIdx.y * gridDim.x + blockIdx.x] = ofBlock;
}

#endif
