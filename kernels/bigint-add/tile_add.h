// Many additions of LIMBS limbs each, at the speed of memory, in OpenCL C and CUDA.
//
// The operands are one long run of limbs in which a number's top limb drops its carry, so a tile of
// it is the same work at any width. A work-item takes limbs in pairs, as 16-byte accesses are the
// fastest. A pair whose sum is all ones "propagates": it hands on the carry that it gets. Any other
// pair decides its carry by itself, so the carry into a pair is that of the last deciding one
// below.
//
// The first launch adds tiles. Where a carry chain runs in from the tile below, it leaves that
// chain unwritten, and the second launch writes it. So no group ever waits for another, and however
// long the chains are, each limb crosses the memory bus once.

#ifdef __CUDACC__
typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long long u64;
#define FUNCTION __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define BARRIER() __syncthreads()
#define LEADING_ZEROS __clz
#define ATOMIC_MAX atomicMax
#else
typedef uchar u8;
typedef uint u32;
typedef ulong u64;
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LEADING_ZEROS clz
#define ATOMIC_MAX atomic_max
#endif

#if BITS < 64 || BITS % 64 != 0
#error BITS must be a positive multiple of 64
#endif

#if GROUP % 32 != 0 || SPAN > GROUP || GROUP * EACH > 1024
#error GROUP must be a multiple of 32 and at least SPAN, and GROUP * EACH at most 1024
#endif

#define LIMBS ((u64)(BITS) / 64)
#define TILE_PAIRS (GROUP * EACH)
#define NUMBERS_CROSS_TILES (2 * TILE_PAIRS % LIMBS != 0)
#define ALL_ONES (~(u64)0)

// Not a vector type, on which Oclgrind 21.10 reports uninitialised values that are not there.
typedef struct __attribute__((aligned(16))) {
    u64 x, y;
} Pair;

// What the first launch tells the second about a tile.
typedef struct {
    // 0 if the whole tile hands on a carry that it does not know, or else 2 * (tile + 1) plus its
    // carry out. So the lowest bit of the largest mark below a tile is the carry into it.
    u32 mark;
    u32 unwrittenPairs; // at its start
} Note;

typedef struct {
    Pair limbs; // without the carry into the pair
    bool lowPropagates, propagates, carries;
} PairSum;

// `place` is that of the low limb in its number.
FUNCTION PairSum addPair(Pair a, Pair b, u64 place)
{
    const bool lowIsTop = LIMBS % 2 == 1 && place == LIMBS - 1;
    const bool highIsTop = LIMBS == 1 || place == LIMBS - 2;
    const u64 low = a.x + b.x, high = a.y + b.y;
    const bool lowCarries = !lowIsTop && low < a.x;
    PairSum sum;
    sum.limbs.x = low;
    sum.limbs.y = high + lowCarries;
    sum.lowPropagates = !lowIsTop && low == ALL_ONES;
    sum.propagates = !highIsTop && sum.lowPropagates && high == ALL_ONES;
    sum.carries = !highIsTop && (high < a.y || sum.limbs.y < high);
    return sum;
}

FUNCTION Pair withCarry(PairSum sum, bool carry)
{
    sum.limbs.x += carry;
    sum.limbs.y += carry && sum.lowPropagates;
    return sum.limbs;
}

typedef struct {
    u32 propagating[TILE_PAIRS / 32]; // a bit for each pair
    u8 carries[TILE_PAIRS];
    u8 belowPropagates, belowCarries; // of the pair below the tile
} TileFlags;

// Returns one more than the last deciding pair below `pair`, or 0 if the tile has none.
FUNCTION u32 chainStart(LOCAL const TileFlags *flags, u32 pair)
{
    u32 word = pair / 32;
    u32 deciding = ~flags->propagating[word] & ((1u << pair % 32) - 1);
#ifdef __CUDACC__
    // Each lane looks at one word, so a long chain costs no more than a short one.
    const u32 lane = threadIdx.x % 32;
    const u32 wordsBelow =
        __ballot_sync(~0u, ~flags->propagating[lane % (TILE_PAIRS / 32)] != 0) & ((1u << word) - 1);
    if (!deciding) {
        word = 31 - LEADING_ZEROS(wordsBelow | 1);
        deciding = wordsBelow ? ~flags->propagating[word] : 0;
    }
#else
    while (!deciding && word > 0)
        deciding = ~flags->propagating[--word];
#endif
    return 32 * word + 32 - LEADING_ZEROS(deciding);
}

FUNCTION void addTile(u32 tile, u32 item, GLOBAL const Pair *a, GLOBAL const Pair *b,
                      GLOBAL Pair *sum, u64 pairs, GLOBAL Note *notes, GLOBAL u32 *spanMarks,
                      LOCAL TileFlags *flags)
{
    const u64 first = (u64)tile * TILE_PAIRS;
    const u32 count = min(pairs - first, (u64)TILE_PAIRS);
#ifndef __CUDACC__
    if (item < TILE_PAIRS / 32)
        flags->propagating[item] = 0;
    BARRIER();
#endif

    // Phase 1. Load everything before any of it is used, to keep the memory busy. The pair below
    // the tile nearly always decides the carry in, which leaves nothing for the second launch.
    const Pair zero = {0, 0};
    Pair x[EACH], y[EACH], xBelow = zero, yBelow = zero;
#pragma unroll
    for (u32 k = 0; k < EACH; ++k) {
        const u32 pair = k * GROUP + item;
        x[k] = pair < count ? a[first + pair] : zero;
        y[k] = pair < count ? b[first + pair] : zero;
    }
    if (NUMBERS_CROSS_TILES && item == 0 && tile > 0)
        xBelow = a[first - 1], yBelow = b[first - 1];

    // Phase 2. Add each pair by itself, and tell the group what it does to a carry.
    PairSum sums[EACH];
#pragma unroll
    for (u32 k = 0; k < EACH; ++k) {
        const u32 pair = k * GROUP + item;
        sums[k] = addPair(x[k], y[k], 2 * (first + pair) % LIMBS);
        flags->carries[pair] = sums[k].carries;
#ifdef __CUDACC__
        const u32 propagating = __ballot_sync(~0u, sums[k].propagates);
        if (item % 32 == 0)
            flags->propagating[pair / 32] = propagating;
#else
        if (sums[k].propagates)
            atomic_or(&flags->propagating[pair / 32], 1u << pair % 32);
#endif
    }
    if (item == 0) {
        const PairSum below = addPair(xBelow, yBelow, 2 * (first - 1) % LIMBS);
        flags->belowPropagates = below.propagates;
        flags->belowCarries = below.carries;
    }
    BARRIER();

    // Phase 3. Look up each pair's carry, and store.
#pragma unroll
    for (u32 k = 0; k < EACH; ++k) {
        const u32 pair = k * GROUP + item, start = chainStart(flags, pair);
        const bool known = !NUMBERS_CROSS_TILES || start > 0 || !flags->belowPropagates;
        const bool carry = start > 0 ? flags->carries[start - 1] : flags->belowCarries;
        if (known && pair < count)
            sum[first + pair] = withCarry(sums[k], carry);
        if (!NUMBERS_CROSS_TILES)
            continue;
        const bool isLast = pair == TILE_PAIRS - 1;
        if (known ? pair == 0 : isLast || !sums[k].propagates)
            notes[tile].unwrittenPairs = known ? 0 : pair + 1;
        if (isLast) {
            const u32 mark = !sums[k].propagates ? 2 * (tile + 1) + sums[k].carries
                             : known             ? 2 * (tile + 1) + carry
                                                 : 0;
            notes[tile].mark = mark;
            ATOMIC_MAX(&spanMarks[tile / SPAN], mark);
        }
    }
}

typedef struct {
    Note notes[SPAN];
    u32 mostUnwritten, markBelow;
} SpanNotes;

// Writes the chains that addTile left in a span of tiles.
FUNCTION void finishSpan(u32 span, u32 item, GLOBAL const Pair *a, GLOBAL const Pair *b,
                         GLOBAL Pair *sum, u32 tiles, GLOBAL const Note *notes,
                         GLOBAL const u32 *spanMarks, LOCAL SpanNotes *own)
{
    if (!NUMBERS_CROSS_TILES)
        return;
    const u32 count = min(tiles - span * SPAN, (u32)SPAN);
    if (item == 0)
        own->mostUnwritten = own->markBelow = 0;
    BARRIER();

    // Phase 4. Find the carry into the span. Marks of whole spans make this a short search.
    if (item < count) {
        const Note note = notes[span * SPAN + item];
        own->notes[item] = note;
        if (note.unwrittenPairs)
            ATOMIC_MAX(&own->mostUnwritten, note.unwrittenPairs);
    }
    BARRIER();
    const bool idle = own->mostUnwritten == 0;
    u32 mark = 0;
    for (u32 back = item + 1; !idle && !mark && back <= span; back += GROUP)
        mark = spanMarks[span - back];
    if (mark)
        ATOMIC_MAX(&own->markBelow, mark);
    BARRIER();
    if (idle)
        return;

    // Phase 5. A propagating pair is all zeros after a carry, and all ones without.
    mark = own->markBelow;
    bool ownCarry = false;
    for (u32 k = 0; k < count; ++k) {
        const Note note = own->notes[k];
        const u64 first = (u64)(span * SPAN + k) * TILE_PAIRS, limb = mark % 2 ? 0 : ALL_ONES;
        const Pair filling = {limb, limb};
        for (u32 pair = item; pair + (note.mark != 0) < note.unwrittenPairs; pair += GROUP)
            sum[first + pair] = filling;
        ownCarry = k == item ? mark % 2 : ownCarry;
        mark = max(mark, note.mark);
    }

    // Phase 6. Only the pair that ends a chain is read again, by a work-item for each tile.
    if (item < count && own->notes[item].mark != 0 && own->notes[item].unwrittenPairs > 0) {
        const u64 end =
            (u64)(span * SPAN + item) * TILE_PAIRS + own->notes[item].unwrittenPairs - 1;
        sum[end] = withCarry(addPair(a[end], b[end], 2 * end % LIMBS), ownCarry);
    }
}
