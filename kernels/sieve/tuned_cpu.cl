// The tuned sieve for CPUs. One work-item sieves a whole segment, which stays in the L2 cache, so
// no atomics are needed. wheel.h says what a segment is. Candidate k is bit k % 8 of byte k / 8,
// which assumes a little-endian machine. There are four phases:
//
//   1. Copy the precomputed patterns of the smallest primes into a block that fits the L1 cache.
//   2. Cross off the small primes in that block, and go on to the next block.
//   3. Cross off the large primes in the whole segment.
//   4. Count the candidates that are left, and find the last of them.
//
// A hit (crossing off one multiple) costs 1 or 2 clocks, and a mispredicted branch twenty. Each
// loop's length therefore depends on the prime alone, not on its first hit, and is the same for
// many consecutive primes. A last hit beyond the segment's end is redirected to a few spare bytes.

#include "wheel.h"

// First hits are computed for this many primes at a time, in a loop that the compiler can
// vectorise.
#define BATCH 32
// Patterns are merged one "run" at a time, in this many vector registers. Segments and blocks
// consist of whole runs.
#define RUN_VECTORS 8
#define RUN_BYTES (32 * RUN_VECTORS)
// This many large primes are crossed off in one loop. More would not fit in x86-64's registers.
#define INTERLEAVED 4

typedef struct __attribute__((packed)) {
    uint8 bits;
} UnalignedVector;

// Fills this work-item's share of the tables, each with the combined hits of its primes. A pattern
// repeats after as many bytes as the product of the primes, which must be at least a run. A table
// holds one run more, so that a read never wraps around. periods[t] finds the byte of table t at
// which a block starts.
FUNCTION void preparePatterns(uint item, uint items, __global const uint *sievingPrimes,
                              uint tablePrimes, uint wheel, uint tableWords, __global uint *tables,
                              __global Divider *periods)
{
    for (uint t = item; t < TABLES; t += items) {
        __global uchar *table = (__global uchar *)(tables + t * tableWords);
        uint period = 1;
        for (uint k = 0; k < tablePrimes; ++k)
            period *= primeOfTable(sievingPrimes, t, k);
        periods[t].modulus = period;
        periods[t].factor = factorForDividing(8 * wheel, period);
        for (uint byte = 0; byte < period + RUN_BYTES; ++byte)
            table[byte] = 0;
        for (uint k = 0; k < tablePrimes; ++k) {
            const uint prime = primeOfTable(sievingPrimes, t, k);
            for (uint bit = 0; bit < 8 * (period + RUN_BYTES); bit += prime)
                table[bit / 8] |= 1 << bit % 8;
        }
    }
}

// Small primes have 32 multiples or more in a block. All other primes count as large.
FUNCTION uint tierLimit(uint tier, uint bits)
{
    return tier == LARGE ? UINT_MAX : min(bits, 8u * BLOCK_BYTES) / 32;
}

// The word of a class that holds a candidate, its bit there, and the candidate at a word's bit.
FUNCTION uint wordOf(uint bit)
{
    return bit / 32;
}

FUNCTION uint maskOf(uint bit)
{
    return 1u << bit % 32;
}

FUNCTION uint candidateAt(uint word, uint bitInWord)
{
    return 32 * word + bitInWord;
}

#include "huge_primes.h"
#include "listing.h"
#include "prepare.h"

// Phase 1. Initialise a block with the patterns of all tables.
FUNCTION void copyPatterns(__global const uint *tables, uint tableWords,
                           __global const Divider *periods, ulong base, __local uchar *block,
                           uint bytes)
{
    uint at[TABLES];
    for (uint t = 0; t < TABLES; ++t)
        at[t] = divideModulo(base, periods[t]);
    for (uint done = 0; done < bytes; done += RUN_BYTES) {
        uint8 bits[RUN_VECTORS];
#pragma unroll
        for (uint k = 0; k < RUN_VECTORS; ++k)
            bits[k] = 0;
#pragma unroll 1
        for (uint t = 0; t < TABLES; ++t) {
            __global const uchar *run = (__global const uchar *)(tables + t * tableWords) + at[t];
#pragma unroll
            for (uint k = 0; k < RUN_VECTORS; ++k)
                bits[k] |= ((__global const UnalignedVector *)run)[k].bits;
            at[t] = min(at[t] + RUN_BYTES, at[t] + RUN_BYTES - periods[t].modulus);
        }
#pragma unroll
        for (uint k = 0; k < RUN_VECTORS; ++k)
            ((__local uint8 *)(block + done))[k] = bits[k];
    }
}

typedef struct {
    uint prime[BATCH], firstHit[BATCH];
} Batch;

FUNCTION void loadBatch(Batch *batch, __global const Divider *sievers, ulong base)
{
    for (size_t i = 0; i < BATCH; ++i) {
        batch->prime[i] = sievers[i].modulus;
        batch->firstHit[i] = scaledModulo(base, sievers[i].factor, sievers[i].modulus);
    }
}

// Phase 2. Every eighth multiple of a prime is at the same bit of a byte, `prime` bytes further on.
// The loop keeps an offset for each of the eight bits, so that the masks are constants and a hit
// takes one instruction.
FUNCTION void crossOffDense(const Batch *batch, __local uchar *start, __local uchar *end,
                            __local uchar *spare)
{
    uint offsets[8][BATCH];
    for (uint bit = 0; bit < 8; ++bit) {
        for (size_t i = 0; i < BATCH; ++i)
            offsets[bit][i] = firstCongruent(batch->firstHit[i], batch->prime[i], bit, 8) / 8;
    }
    for (size_t i = 0; i < BATCH; ++i) {
        const size_t prime = batch->prime[i];
        size_t offset[8];
#pragma unroll
        for (uint bit = 0; bit < 8; ++bit)
            offset[bit] = offsets[bit][i];
        __local uchar *at = start;
#pragma unroll 1
        for (; at + prime <= end; at += prime) {
#pragma unroll
            for (uint bit = 0; bit < 8; ++bit)
                at[offset[bit]] |= 1 << bit;
        }
#pragma unroll
        for (uint bit = 0; bit < 8; ++bit)
            *(at + offset[bit] < end ? at + offset[bit] : spare + bit) |= 1 << bit;
    }
}

// Phase 3. Large primes have too few hits to repay the set-up of phase 2. The first loop runs while
// even the largest prime's hits must lie inside the segment. The second loop redirects hits beyond
// the end, and runs while the smallest prime's hits may lie inside.
FUNCTION void crossOffSparse(const Batch *batch, __local uint *segment, size_t bits)
{
    for (size_t i = 0; i < BATCH; i += INTERLEAVED) {
        size_t bit[INTERLEAVED], prime[INTERLEAVED];
#pragma unroll
        for (uint k = 0; k < INTERLEAVED; ++k)
            bit[k] = batch->firstHit[i + k], prime[k] = batch->prime[i + k];
        const uint sureHits = (uint)bits / (uint)prime[INTERLEAVED - 1];
#pragma unroll 1
        for (uint left = sureHits; left > 0; --left) {
#pragma unroll
            for (uint k = 0; k < INTERLEAVED; ++k) {
                segment[bit[k] / 32] |= 1u << bit[k] % 32;
                bit[k] += prime[k];
            }
        }
#pragma unroll 1
        for (size_t least = sureHits * prime[0]; least < bits; least += prime[0]) {
#pragma unroll
            for (uint k = 0; k < INTERLEAVED; ++k) {
                segment[min(bit[k] / 32, bits / 32 + k)] |= 1u << bit[k] % 32;
                bit[k] += prime[k];
            }
        }
    }
}

// Crosses off the bits outside [firstBit, endBit).
FUNCTION void trim(Segment s, __local uint *segment, uint words)
{
    for (uint bit = 0; bit < s.firstBit; ++bit)
        segment[bit / 32] |= 1u << bit % 32;
    for (uint bit = s.endBit; bit < 32 * words; bit = (bit | 31) + 1)
        segment[bit / 32] |= ~0u << bit % 32;
}

// Adds the bitmap's hits to the segment, or copies the segment to the bitmap, or both. The segment
// has only the first `words` of its `allWords`, and the others hold no primes.
FUNCTION void exchangeWithBitmap(uint use, __local uint *segment, uint words, uint allWords,
                                 __global uint *bitmap)
{
    for (size_t word = 0; use & READS_BITMAP && word < words; ++word)
        segment[word] |= bitmap[word];
    for (size_t word = 0; use & WRITES_BITMAP && word < allWords; ++word)
        bitmap[word] = word < words ? segment[word] : ~0u;
}

// Phase 4. Count the candidates that are left, and find the last of them.
FUNCTION void countSurvivors(ulong base, uint wheel, ulong to, __local uint *segment, uint words,
                             __global ulong *totals)
{
    uint found = 0;
    for (size_t word = 0; word < words; ++word)
        found += popcount(~segment[word]);
    for (uint word = words; word-- > 0;) {
        if (~segment[word]) {
            const ulong last = candidateAt(word, 31 - clz(~segment[word]));
            addToTotals(totals, found, base + last * wheel, to);
            break;
        }
    }
}

__kernel void sieve(Window window, ulong to, __global const uint *residues,
                    __global const Divider *restrict sievers, uint primeCount,
                    __global const uint *tiers, __global const uint *tables, uint tableWords,
                    __global const Divider *periods, __global ulong *totals, __global uint *bitmap,
                    uint bitmapUse)
{
    __local uint8 memory[MOST_WORDS / 8 + 1]; // the segment, and one spare vector
    const Segment s =
        segmentOf(get_group_id(0), window, residues, tiers, sievers[primeCount - 1].modulus);
    const uint runs = (s.endBit + 8 * RUN_BYTES - 1) / (8 * RUN_BYTES), bytes = runs * RUN_BYTES;
    __local uchar *segment = (__local uchar *)memory;
    memory[runs * RUN_VECTORS] = 0;

    // Phases 1 and 2 work on blocks of equal size that stay in the L1 cache.
    const uint blocks = (max(bytes, 1u) + BLOCK_BYTES - 1) / BLOCK_BYTES;
    const uint blockBytes = (runs + blocks - 1) / blocks * RUN_BYTES;
    Batch batch;
    uint i = s.tiers[END];
    for (uint done = 0; done < bytes; done += blockBytes) {
        const ulong base = s.base + 8ul * done * window.wheel;
        const uint size = min(blockBytes, bytes - done);
        copyPatterns(tables, tableWords, periods, base, segment + done, size);
        for (i = s.tiers[SMALL]; i < s.tiers[MIDDLE]; i += BATCH) {
            loadBatch(&batch, sievers + i, base);
            crossOffDense(&batch, segment + done, segment + done + size, segment + bytes);
        }
    }
    for (; i < s.tiers[END]; i += BATCH) {
        loadBatch(&batch, sievers + i, s.base);
        crossOffSparse(&batch, (__local uint *)memory, 8 * bytes);
    }
    trim(s, (__local uint *)memory, bytes / 4);
    exchangeWithBitmap(bitmapUse, (__local uint *)memory, bytes / 4, window.words,
                       bitmap + get_group_id(0) * window.words);
    countSurvivors(s.base, window.wheel, to, (__local uint *)memory, bytes / 4, totals);
}
