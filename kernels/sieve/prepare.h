// The first launch of the tuned sieve, for every device. It precomputes what the second launch
// needs for its segments (the bit arrays that it sieves, see wheel.h), so that no segment has to
// divide or search. The work-items share each step in a grid-stride loop.
//
// Include this file after the definitions of preparePatterns() and tierLimit(), which differ
// between GPUs and CPUs.

#pragma once

#include "wheel.h"

// Binary search for the first prime in primes[low, high) whose square is above `square`.
FUNCTION u32 firstSquareAbove(u64 square, GLOBAL const u32 *primes, u32 low, u32 high)
{
    while (low < high) {
        const u32 middle = (low + high) / 2;
        if ((u64)primes[middle] * primes[middle] <= square)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

FUNCTION u32 firstAbove(u64 limit, GLOBAL const u32 *primes, u32 low, u32 high)
{
    const u64 root = min(limit, (u64)0xffffffff);
    return firstSquareAbove(root * root, primes, low, high);
}

// A prime's "siever" gives its first multiple in a segment, at bit -base / wheel modulo the prime.
FUNCTION void prepareSievers(u32 item, u32 items, GLOBAL const u32 *primes, u32 primeCount,
                             u32 wheel, GLOBAL Divider *sievers)
{
#pragma unroll 1
    for (u32 i = item; i < primeCount + SIEVER_PADDING; i += items) {
        const u32 prime = primes[min(i, primeCount - 1)];
        sievers[i].modulus = prime;
        sievers[i].factor = wheel % prime ? prime - factorForDividing(wheel, prime) : 0;
    }
}

// A segment needs only the primes up to the square root of its own end, so each has its own tiers.
FUNCTION void prepareTiers(u32 item, u32 items, GLOBAL const u32 *primes, u32 primeCount,
                           u32 firstUntabled, Window window, GLOBAL u32 *tiers)
{
    const u32 bits = 32 * window.words;
    for (u32 i = item; i < window.segments * (END + 1); i += items) {
        const u32 index = i / (END + 1), tier = i % (END + 1);
        const u64 reach =
            min((u64)(index + 1) * bits * window.wheel, window.turns * window.wheel + window.rest);
        const u64 limit = tier == SMALL ? 0 : tierLimit(tier - 1, bits);
        tiers[i] = firstSquareAbove(min(window.origin + reach, limit * limit), primes,
                                    firstUntabled, primeCount);
    }
}

// Counts the listed primes in the window, which the segments leave out. They start at the index
// listed[0], and end before listed[1].
FUNCTION void countListedPrimes(GLOBAL const u32 *primes, u32 primeCount, Window window, u64 to,
                                GLOBAL u32 *listed, GLOBAL u64 *totals)
{
    const u64 high = window.origin + window.turns * window.wheel + window.rest;
    const u32 first = window.low == 0 ? 0 : firstAbove(window.low - 1, primes, 0, primeCount);
    const u32 end =
        high >= primes[primeCount - 1] ? primeCount : firstAbove(high, primes, first, primeCount);
    listed[0] = first, listed[1] = end;
    addToTotals(totals, end - first, primes[max(end, 1u) - 1], to);
}

// Each work-item clears whole cache lines, so that the cores of a CPU do not share any.
FUNCTION void clearBitmap(u32 item, u32 items, GLOBAL u32 *bitmap, u32 words)
{
    for (u32 line = item; line < words / 16; line += items) {
        for (u32 word = 0; word < 16; ++word)
            bitmap[16 * line + word] = 0;
    }
}

// The launch's size, `items`, is an argument, because a kernel that asks OpenCL for it would be
// built again for each size.
KERNEL prepare(u32 items, Window window, u64 to, GLOBAL const u32 *primes, u32 primeCount,
               u32 wheelPrimes, u32 tablePrimes, u32 tableWords, GLOBAL Divider *sievers,
               GLOBAL u32 *tiers, GLOBAL u32 *tables, GLOBAL Divider *periods, GLOBAL u32 *listed,
               GLOBAL u64 *totals, GLOBAL u32 *bitmap, u32 wordsToClear)
{
    const u32 item = GLOBAL_ID;
    prepareSievers(item, items, primes, primeCount, window.wheel, sievers);
    prepareTiers(item, items, primes, primeCount, wheelPrimes + TABLES * tablePrimes, window,
                 tiers);
    preparePatterns(item, items, primes + wheelPrimes, tablePrimes, window.wheel, tableWords,
                    tables, periods);
    if (USES_BITMAP)
        clearBitmap(item, items, bitmap, wordsToClear);
    if (item == items - 1)
        countListedPrimes(primes, primeCount, window, to, listed, totals);
}
