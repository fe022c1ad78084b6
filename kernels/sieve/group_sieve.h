// One segment sieved by a whole work-group, for GPUs. The group's size is a multiple of 32.

#include "wheel.h"

#ifdef __CUDACC__
#define BARRIER() __syncthreads()
#define LOCAL_OR atomicOr
#define LOCAL_ADD atomicAdd
#define LOCAL_MAX atomicMax
#else
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define LOCAL_OR atomic_or
#define LOCAL_ADD atomic_add
#define LOCAL_MAX atomic_max
#endif

// A prime with fewer hits per lane than this wastes more steps in crossOffByWarp, which rounds them
// up to 32, than bank conflicts cost it in a work-item of its own.
#define FEWEST_WARP_HITS 9

// Phase 1. The smallest primes hit nearly every word, so their patterns are copied, not computed.
FUNCTION void copyPatterns(u32 item, u32 items, GLOBAL const u32 *primes, u32 wheelPrimes,
                           GLOBAL const u32 *tables, u64 base, LOCAL u32 *segment, u32 words)
{
    u32 period[TABLES], at[TABLES], stride[TABLES];
#pragma unroll
    for (u32 t = 0; t < TABLES; ++t) {
        period[t] = tablePeriod(primes, wheelPrimes, t);
        at[t] = (tableStart(tables, t, period[t], base) + item) % period[t];
        stride[t] = items % period[t];
    }
    for (u32 word = item; word < words; word += items) {
        u32 bits = 0;
#pragma unroll
        for (u32 t = 0; t < TABLES; ++t) {
            bits |= tables[t * TABLE_WORDS + at[t]];
            at[t] = min(at[t] + stride[t], at[t] + stride[t] - period[t]);
        }
        segment[word] = bits;
    }
}

// Phase 2. Each of 32 lanes takes every 32nd multiple, so its mask never changes and its stride is
// `prime` words. Each starts as many strides in as puts it on a bank of its own, and wraps around
// after a multiple of 32 strides. An odd stride then keeps the lanes on 32 different banks.
FUNCTION void crossOffByWarp(u32 lane, u32 prime, u32 firstHit, LOCAL u32 *segment, u32 words)
{
    const u32 bit = firstHit + lane * prime;
    const u32 mask = 1u << (bit & 31);
    const u32 rounds = (words - 1) / (32 * prime) + 1;
    const u32 span = rounds * 32 * prime;
    u32 word = bit / 32 + ((lane - bit / 32) * inverseOfOdd(prime) & 31) * prime;
    for (u32 round = 0; round < rounds; ++round) {
#pragma unroll
        for (u32 step = 0; step < 32; ++step) {
            if (word < words)
                LOCAL_OR(&segment[word], mask);
            word = min(word + prime, word + prime - span);
        }
    }
}

// `segment` has two spare words after its `capacity`, for the group's count and its last prime.
FUNCTION void sieveSegment(u64 group, u32 item, u32 items, GLOBAL const u32 *primes, u32 primeCount,
                           u32 wheelPrimes, u32 wheel, GLOBAL const u32 *residues, u32 classes,
                           GLOBAL const u32 *factors, GLOBAL const u32 *tables, u32 capacity,
                           GLOBAL u64 *totals, u64 n, LOCAL u32 *segment)
{
    const Segment s =
        segmentOf(group, residues, classes, wheel, capacity, primes[primeCount - 1], n);
    const u32 words = (s.endBit + 31) / 32;
    LOCAL u32 *tally = segment + capacity;
    if (item < 2)
        tally[item] = 0;
    copyPatterns(item, items, primes, wheelPrimes, tables, s.base, segment, words);
    BARRIER();

    const u32 firstPrime = wheelPrimes + 2 * TABLES;
    const u32 warpLimit = min(words / FEWEST_WARP_HITS, s.root);
    for (u32 i = firstPrime + item / 32; i < primeCount && primes[i] <= warpLimit; i += items / 32)
        crossOffByWarp(item % 32, primes[i], scaledModulo(s.base, factors[i], primes[i]), segment,
                       words);

    // Phase 3. A work-item per larger prime. Neighbours have about as many hits, so warps stay
    // full.
    for (u32 i = firstPrime + item; i < primeCount; i += items) {
        const u32 prime = primes[i];
        const u32 firstHit = scaledModulo(s.base, factors[i], prime);
        if (prime > s.root)
            break;
        if (prime <= warpLimit)
            continue;
        for (u32 bit = firstHit; bit < s.endBit; bit += prime)
            LOCAL_OR(&segment[bit / 32], 1u << (bit & 31));
    }
    BARRIER();

    // Phase 4. Count in local memory first, so that a group touches the totals once.
    u32 found = 0, lastBit = 0;
    for (u32 word = item; word < words; word += items) {
        const u32 bits = survivors(s, word, segment[word]);
        found += POPCOUNT(bits);
        lastBit = bits ? 32 * word + 31 - LEADING_ZEROS(bits) : lastBit;
    }
    LOCAL_ADD(&tally[0], found);
    LOCAL_MAX(&tally[1], lastBit);
    BARRIER();
    if (item == 0)
        addToTotals(totals, s, wheel, tally[0], tally[1]);
}
