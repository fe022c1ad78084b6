// Adds many pairs of BITS-bit numbers at the speed of memory, in OpenCL C and CUDA.
//
// The operands are treated as one long array of 64-bit limbs, in which the top limb of each number
// drops its carry. A work-group adds one "tile" of that array, which is the same work at any width
// of number. Work-items take limbs in pairs, because 16-byte accesses are the fastest.
//
// A pair whose sum is all ones "propagates": its carry out equals its carry in. Any other pair
// "decides" its carry out by itself. The carry into a pair is therefore the carry out of the
// nearest deciding pair below it, and the propagating pairs between the two form a "chain".
//
// The first launch, addTile(), has three phases:
//
//   1. Load the tile.
//   2. Add each pair without a carry in, and publish whether it propagates or carries.
//   3. Look up the carry into each pair, and store the sum.
//
// If a chain enters a tile from the tile below, its carry is not known yet, and phase 3 leaves the
// chain unwritten. The second launch, finishSpan(), completes the chains of a "span" of tiles:
//
//   4. Find the carry into the span.
//   5. Write the chains' propagating pairs, which needs no operands.
//   6. Add again the pair that ends each chain.
//
// No group ever waits for another, and each limb crosses the memory bus once, however long the
// chains are.

#include "dialect.h"

#if BITS < 64 || BITS % 64 != 0
#error BITS must be a positive multiple of 64
#endif

#if GROUP % 32 != 0 || SPAN > SPAN_GROUP || GROUP * EACH > 1024
#error GROUP must be a multiple of 32, GROUP * EACH at most 1024, and SPAN at most SPAN_GROUP
#endif

#define LIMBS ((u64)(BITS) / 64)
#define TILE_PAIRS (GROUP * EACH)
#define NUMBERS_CROSS_TILES (2 * TILE_PAIRS % LIMBS != 0)
#define ALL_ONES (~(u64)0)

// Two limbs, for 16-byte accesses. This is not a vector type, because Oclgrind 21.10 wrongly
// reports uninitialised values in those.
typedef struct __attribute__((aligned(16))) {
    u64 x, y;
} Pair;

// What the first launch tells the second about a tile.
typedef struct {
    // The tile's carry out, as 2 * (tile + 1) + carry, or 0 if the whole tile propagates an unknown
    // carry. The lowest bit of the largest mark below a tile is thus the carry into that tile.
    u32 mark;
    u32 unwrittenPairs; // how many pairs at the start of the tile are left to the second launch
} Note;

// The sum of two pairs, before the carry into them is known.
typedef struct {
    Pair limbs;
    bool lowPropagates, propagates, carries;
} PairSum;

// `limbInNumber` is the index of the low limb within its number.
FUNCTION PairSum addPair(Pair a, Pair b, u64 limbInNumber)
{
    const bool lowIsTop = LIMBS % 2 == 1 && limbInNumber == LIMBS - 1;
    const bool highIsTop = LIMBS == 1 || limbInNumber == LIMBS - 2;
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

// What each pair of a tile does to a carry, in local memory.
typedef struct {
    u32 propagating[TILE_PAIRS / 32]; // a bit for each pair
    unsigned char carries[TILE_PAIRS];
    unsigned char belowPropagates, belowCarries; // of the pair below the tile
} TileFlags;

// Returns one more than the index of the nearest deciding pair below `pair`, or 0 if the tile has
// no such pair.
FUNCTION u32 chainStart(LOCAL const TileFlags *flags, u32 pair)
{
    u32 word = pair / 32;
    u32 deciding = ~flags->propagating[word] & ((1u << pair % 32) - 1);
#ifdef __CUDACC__
    // Each lane of the warp tests one word, so a long chain costs no more than a short one.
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

// Adds one tile. If no number crosses a tile border, the notes are not needed and not written.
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

    // Phase 1. Issue all loads before using any, to keep the memory busy. The pair below the tile
    // is loaded too: it nearly always decides the carry in, and the second launch then has no work.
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

    // Phase 2. Add each pair without a carry in, and publish its flags in local memory.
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

    // Phase 3. Look up the carry into each pair, and store the pairs whose carry is known.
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

// A span's notes, in local memory.
typedef struct {
    Note notes[SPAN];
    u32 mostUnwritten, markBelow;
} SpanNotes;

// Writes the chains that addTile() left unwritten in one span of tiles.
FUNCTION void finishSpan(u32 span, u32 item, GLOBAL const Pair *a, GLOBAL const Pair *b,
                         GLOBAL Pair *sum, u32 tiles, GLOBAL const Note *notes,
                         GLOBAL const u32 *spanMarks, LOCAL SpanNotes *spanNotes)
{
    const u32 count = min(tiles - span * SPAN, (u32)SPAN);
    if (item == 0)
        spanNotes->mostUnwritten = spanNotes->markBelow = 0;
    BARRIER();

    // Phase 4. Find the carry into the span. spanMarks holds the largest mark of each span, which
    // keeps the search short.
    if (item < count) {
        const Note note = notes[span * SPAN + item];
        spanNotes->notes[item] = note;
        if (note.unwrittenPairs)
            ATOMIC_MAX(&spanNotes->mostUnwritten, note.unwrittenPairs);
    }
    BARRIER();
    const bool nothingToWrite = spanNotes->mostUnwritten == 0;
    u32 mark = 0;
    for (u32 back = item + 1; !nothingToWrite && !mark && back <= span; back += SPAN_GROUP)
        mark = spanMarks[span - back];
    if (mark)
        ATOMIC_MAX(&spanNotes->markBelow, mark);
    BARRIER();
    if (nothingToWrite)
        return;

    // Phase 5. Write the propagating pairs. They become all zeros if the carry into the chain is 1,
    // and all ones if that carry is 0.
    mark = spanNotes->markBelow;
    bool carryIntoTile = false;
    for (u32 k = 0; k < count; ++k) {
        const Note note = spanNotes->notes[k];
        const u64 first = (u64)(span * SPAN + k) * TILE_PAIRS, limb = mark % 2 ? 0 : ALL_ONES;
        const Pair filling = {limb, limb};
        for (u32 pair = item; pair + (note.mark != 0) < note.unwrittenPairs; pair += SPAN_GROUP)
            sum[first + pair] = filling;
        carryIntoTile = k == item ? mark % 2 : carryIntoTile;
        mark = max(mark, note.mark);
    }

    // Phase 6. One work-item for each tile adds again the deciding pair that ends the tile's chain.
    if (item < count && spanNotes->notes[item].mark != 0 &&
        spanNotes->notes[item].unwrittenPairs > 0) {
        const u64 end =
            (u64)(span * SPAN + item) * TILE_PAIRS + spanNotes->notes[item].unwrittenPairs - 1;
        sum[end] = withCarry(addPair(a[end], b[end], 2 * end % LIMBS), carryIntoTile);
    }
}

KERNEL LAUNCH_BOUNDS(GROUP)
    add(GLOBAL const u64 *RESTRICT a, GLOBAL const u64 *RESTRICT b, GLOBAL u64 *RESTRICT sum,
        u64 pairs, GLOBAL Note *notes, GLOBAL u32 *spanMarks)
{
    LOCAL_VARIABLE TileFlags flags;
    addTile(GROUP_ID, LOCAL_ID, (GLOBAL const Pair *)a, (GLOBAL const Pair *)b, (GLOBAL Pair *)sum,
            pairs, notes, spanMarks, &flags);
}

KERNEL LAUNCH_BOUNDS(SPAN_GROUP)
    finish(GLOBAL const u64 *RESTRICT a, GLOBAL const u64 *RESTRICT b, GLOBAL u64 *RESTRICT sum,
           u32 tiles, GLOBAL const Note *notes, GLOBAL const u32 *spanMarks)
{
    LOCAL_VARIABLE SpanNotes spanNotes;
    finishSpan(GROUP_ID, LOCAL_ID, (GLOBAL const Pair *)a, (GLOBAL const Pair *)b,
               (GLOBAL Pair *)sum, tiles, notes, spanMarks, &spanNotes);
}
