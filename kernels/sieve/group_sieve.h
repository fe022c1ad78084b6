// The tuned sieve for GPUs. A work-group sieves one segment, a bit array of candidates (wheel.h)
// that fills its local memory. Crossing off is an atomic OR there, and global memory is only read.
// The group's size, GROUP, must be a multiple of 32. Barriers separate three phases:
//
//   1. Copy the precomputed patterns of the smallest primes (group_patterns.h).
//   2. Cross off the multiples of the other primes (group_crossing.h).
//   3. Count the candidates that are left, and find the last of them.

#pragma once

#include "group_crossing.h"
#include "group_patterns.h"

// Phase 1. Initialise the segment with the patterns of all tables but the last.
FUNCTION void copyPatterns(u32 item, GLOBAL const u32 *tables, u32 tableWords,
                           GLOBAL const Divider *periods, u64 base, LOCAL Quad *segment, u32 quads)
{
    PatternReader readers[TABLES - 1];
#pragma unroll
    for (u32 t = 0; t < TABLES - 1; ++t)
        readers[t] = readerOf(item, tables + t * tableWords, periods[t], base);
    for (u32 quad = item; quad < quads; quad += GROUP) {
        Quad bits = {0, 0, 0, 0};
#pragma unroll
        for (u32 t = 0; t < TABLES - 1; ++t)
            bits = withPattern(bits, &readers[t]);
        segment[quad] = bits;
    }
}

// Returns one more than the number of the last candidate left in a word, or 0 if none is left.
FUNCTION u32 survivorsEnd(u32 word, u32 crossed)
{
    return ~crossed ? candidateAt(word, 31 - LEADING_ZEROS(~crossed)) + 1 : 0;
}

// Adds the bitmap's hits to the segment, or copies the segment to the bitmap, or both. The segment
// has only the first `quads` of its `allQuads`, and the others hold no primes.
FUNCTION void exchangeWithBitmap(u32 item, u32 use, PatternReader reader, LOCAL Quad *segment,
                                 u32 quads, u32 allQuads, GLOBAL Quad *bitmap)
{
    for (u32 quad = item; quad < allQuads; quad += GROUP) {
        Quad bits = {~0u, ~0u, ~0u, ~0u};
        if (quad < quads) {
            bits = withPattern(segment[quad], &reader);
            if (use & READS_BITMAP)
                segment[quad] = bits = merged(bits, bitmap[quad]);
        }
        if (use & WRITES_BITMAP)
            bitmap[quad] = bits;
    }
}

// Phase 3. The count is collected in local memory, so that each group updates the global totals
// only once. The last table is merged here and not in phase 1, because its loads take about as long
// as the counting, and the two overlap.
FUNCTION void countSurvivors(u32 item, PatternReader reader, LOCAL const Quad *segment, u32 quads,
                             LOCAL u32 *found, LOCAL u32 *end)
{
    u32 count = 0, lastQuad = 0;
    Quad last = {~0u, ~0u, ~0u, ~0u};
    for (u32 quad = item; quad < quads; quad += GROUP) {
        const Quad bits = withPattern(segment[quad], &reader);
        const u32 left =
            128 - POPCOUNT(bits.x) - POPCOUNT(bits.y) - POPCOUNT(bits.z) - POPCOUNT(bits.w);
        count += left;
        if (left > 0)
            lastQuad = quad, last = bits;
    }
    const u32 word = 4 * lastQuad;
    ATOMIC_ADD(found, count);
    ATOMIC_MAX(end, max(max(survivorsEnd(word, last.x), survivorsEnd(word + 1, last.y)),
                        max(survivorsEnd(word + 2, last.z), survivorsEnd(word + 3, last.w))));
}

// Runs the three phases. The local memory has room for the segment, the spare row, and one quad for
// the group's totals.
KERNEL EXACT_GROUP(GROUP)
    sieve(Window window, u64 to, GLOBAL const u32 *RESTRICT residues,
          GLOBAL const Divider *RESTRICT sievers, u32 primeCount, GLOBAL const u32 *RESTRICT tiers,
          GLOBAL const u32 *RESTRICT tables, u32 tableWords, GLOBAL const Divider *RESTRICT periods,
          GLOBAL u64 *totals, GLOBAL u32 *bitmap, u32 bitmapUse)
{
#ifdef __CUDACC__
    extern __shared__ __align__(ROW_BYTES) Quad memory[];
#else
    __local Quad memory[MOST_WORDS / 4 + ROW_QUADS + 1];
#endif
    const u32 item = LOCAL_ID;
    const Segment s = segmentOf(GROUP_ID, window, residues, tiers, sievers[primeCount - 1].modulus);
    const u32 rowCount = (s.endBit + ROW_BITS - 1) / ROW_BITS, quads = ROW_QUADS * rowCount;
    Rows rows;
    rows.words = (LOCAL u32 *)memory;
    rows.origin = originOf(rows.words);
    rows.end = rows.origin + ROW_BYTES * rowCount;
    LOCAL u32 *groupTotals = rows.words + ROW_WORDS * (rowCount + 1);

    const Quad zero = {0, 0, 0, 0};
    if (item <= ROW_QUADS)
        memory[quads + item] = zero;
    copyPatterns(item, tables, tableWords, periods, s.base, memory, quads);
    BARRIER();

    // Phase 2. Cross off the bits outside [firstBit, endBit), and the multiples of the primes that
    // are in no table.
#pragma unroll 1
    for (u32 bit = item; bit < s.firstBit; bit += GROUP)
        setBit(rows, 8 * rows.origin + bit);
#pragma unroll 1
    for (u32 bit = s.endBit + item; bit < ROW_BITS * rowCount; bit += GROUP)
        setBit(rows, 8 * rows.origin + bit);
    const PatternReader lastTable =
        readerOf(item, tables + (TABLES - 1) * tableWords, periods[TABLES - 1], s.base);
    crossOffTiers(item, sievers, s, rows);
    BARRIER();

    if (USES_BITMAP && bitmapUse)
        exchangeWithBitmap(item, bitmapUse, lastTable, memory, quads, window.words / 4,
                           (GLOBAL Quad *)(bitmap + GROUP_ID * window.words));
    countSurvivors(item, lastTable, memory, quads, &groupTotals[0], &groupTotals[1]);
    BARRIER();
    if (item == 0)
        addToTotals(totals, groupTotals[0], s.base + (u64)(groupTotals[1] - 1) * window.wheel, to);
}
