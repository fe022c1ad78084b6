// The tuned sieve for CPUs: one work-item sieves a segment that stays in the cache, with no
// atomics.

#include "wheel.h"

// First hits are worked out this many at a time, in a loop that the compiler can vectorise.
#define BATCH 64

// Phase 1. The smallest primes hit nearly every word, so their patterns are copied, in runs.
FUNCTION void copyPatterns(__global const uint *primes, uint wheelPrimes,
                           __global const uint *restrict tables, ulong base,
                           __local uint *restrict segment, uint words)
{
    for (uint word = 0; word < words; ++word)
        segment[word] = 0;
    for (uint t = 0; t < TABLES; ++t) {
        const uint period = tablePeriod(primes, wheelPrimes, t);
        size_t at = tableStart(tables, t, period, base);
        for (size_t word = 0; word < words; at = 0) {
            const size_t run = min(words - word, period - at);
            for (size_t i = 0; i < run; ++i)
                segment[word + i] |= tables[t * TABLE_WORDS + at + i];
            word += run;
        }
    }
}

// Phase 2. Eight multiples on, a prime is at the same bit of a byte again, `prime` bytes further.
// So while eight hits fit, their offsets and masks are constants, and a hit is one instruction.
FUNCTION void crossOff(size_t prime, size_t bit, __local uchar *bytes, size_t endBit)
{
    if (bit + 15 * prime < endBit) {
        size_t offset[8];
        uchar mask[8];
#pragma unroll
        for (int k = 0; k < 8; ++k) {
            offset[k] = (bit + k * prime) / 8;
            mask[k] = 1 << ((bit + k * prime) % 8);
        }
        for (__local uchar *at = bytes; bit + 7 * prime < endBit; bit += 8 * prime, at += prime) {
#pragma unroll
            for (int k = 0; k < 8; ++k)
                at[offset[k]] |= mask[k];
        }
    }
    for (; bit < endBit; bit += prime)
        bytes[bit / 8] |= 1 << (bit % 8);
}

__kernel void sieve(__global const uint *primes, uint primeCount, uint wheelPrimes, uint wheel,
                    __global const uint *residues, uint classes, __global const uint *factors,
                    __global const uint *tables, uint capacity, __global ulong *totals, ulong n,
                    __local uint *segment)
{
    const Segment s =
        segmentOf(get_group_id(0), residues, classes, wheel, capacity, primes[primeCount - 1], n);
    const uint words = (s.endBit + 31) / 32;
    copyPatterns(primes, wheelPrimes, tables, s.base, segment, words);

    for (size_t i = wheelPrimes + 2 * TABLES; i < primeCount && primes[i] <= s.root; i += BATCH) {
        const size_t count = min((size_t)BATCH, primeCount - i);
        uint firstHit[BATCH];
        for (size_t k = 0; k < count; ++k)
            firstHit[k] = scaledModulo(s.base, factors[i + k], primes[i + k]);
        for (size_t k = 0; k < count; ++k)
            crossOff(primes[i + k], firstHit[k], (__local uchar *)segment, s.endBit);
    }

    // Phase 3. Count, then look for the last prime from the top.
    uint found = 0;
    for (uint word = 0; word < words; ++word)
        found += popcount(survivors(s, word, segment[word]));
    for (uint word = words; word-- > 0;) {
        const uint bits = survivors(s, word, segment[word]);
        if (bits) {
            addToTotals(totals, s, wheel, found, 32 * word + 31 - clz(bits));
            break;
        }
    }
}
