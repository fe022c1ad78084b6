// The precomputed patterns of the smallest sieving primes, for GPUs.
//
// A table marks the multiples of `tablePrimes` primes. It has as many 1,024-bit rows as the product
// of those primes, and then repeats. A segment (the bits that one work-group sieves) starts at the
// start of a row, so it reads a table in whole cache lines, 16 bytes for each work-item.

#pragma once

#include "group_layout.h"

#define ROW_QUADS (ROW_WORDS / 4)

// Four words, for 16-byte accesses. This is not a vector type, because Oclgrind 21.10 crashes on
// those when it looks for uninitialised values.
typedef struct __attribute__((aligned(16))) {
    u32 x, y, z, w;
} Quad;

FUNCTION Quad merged(Quad a, Quad b)
{
    a.x |= b.x, a.y |= b.y, a.z |= b.z, a.w |= b.w;
    return a;
}

// Returns a bit for each multiple of the prime among first, first + 32, ..., first + 31 * 32.
FUNCTION u32 multiplesInWord(u32 first, u32 prime)
{
    u32 bits = 0;
    const u32 toMultiple = firstCongruent((prime - first % prime) % prime, prime, 0, 32);
#pragma unroll 1
    for (u32 bit = toMultiple / 32; bit < 32; bit += prime)
        bits |= 1u << bit;
    return bits;
}

// Fills this work-item's share of the tables. periods[t] is the divider that finds the row of table
// t at which a segment starts.
FUNCTION void preparePatterns(u32 item, u32 items, GLOBAL const u32 *sievingPrimes, u32 tablePrimes,
                              u32 wheel, u32 tableWords, GLOBAL u32 *tables,
                              GLOBAL Divider *periods)
{
#pragma unroll 1
    for (u32 t = 0; t < TABLES; ++t) {
        u32 period = 1;
#pragma unroll 1
        for (u32 k = 0; k < tablePrimes; ++k)
            period *= primeOfTable(sievingPrimes, t, k);
        if (item == 0) {
            periods[t].modulus = period;
            periods[t].factor = factorForDividing(ROW_BITS * wheel, period);
        }
        for (u32 word = item; word < ROW_WORDS * period; word += items) {
            const u32 first = candidateAt(word, 0);
            u32 bits = 0;
#pragma unroll 1
            for (u32 k = 0; k < tablePrimes; ++k)
                bits |= multiplesInWord(first, primeOfTable(sievingPrimes, t, k));
            tables[t * tableWords + word] = bits;
        }
    }
}

// A work-item's position in one table. The work-item reads every GROUP-th quad. A table of two
// primes or more has over GROUP quads, so an unsigned min() wraps a position around.
typedef struct {
    GLOBAL const Quad *table;
    u32 at, period;
} PatternReader;

FUNCTION PatternReader readerOf(u32 item, GLOBAL const u32 *table, Divider period, u64 base)
{
    PatternReader reader;
    reader.table = (GLOBAL const Quad *)table;
    reader.period = ROW_QUADS * period.modulus;
    reader.at = ROW_QUADS * divideModulo(base, period) + item;
    return reader;
}

// Merges the reader's next quad into `bits`, and advances the reader.
FUNCTION Quad withPattern(Quad bits, PatternReader *reader)
{
    const u32 at = min(reader->at, reader->at - reader->period);
    reader->at = at + GROUP;
    return merged(bits, reader->table[at]);
}
