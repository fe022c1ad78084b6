// What the tuned sieves for GPUs and CPUs share: how the numbers and the primes are divided up.
//
// The wheel is the product of the first few primes. Only the residue classes that are coprime to
// the wheel can hold further primes, so only those are sieved. A segment is a part of one class:
// the candidates base, base + wheel, base + 2 * wheel, ..., with one bit each, which is set when
// the candidate is crossed off. The wheel is coprime to every sieving prime p, so the multiples of
// p ("hits") are at every p-th bit, and only the first hit has to be computed.
//
// The smallest sieving primes hit nearly every word, so their patterns are precomputed in TABLES
// tables and copied. The other primes fall into tiers by size, and each tier has its own method of
// crossing off.
//
// The host supplies a list of primes, which usually reaches the square root of the interval's end.
// A segment crosses off every multiple of a listed prime, including the prime itself. Segments
// therefore count only the primes above the list, and the kernel in prepare.h counts the listed
// ones.
//
// To count, the segments never leave local memory. Two further jobs need them side by side in a
// bitmap in global memory: crossing off primes that are too large to list (huge_primes.h), and
// listing the primes that were found (listing.h). The interval is then cut into windows whose
// bitmaps fit, and each time step sieves one window.

#pragma once

#include "modular.h"
#include "totals.h"

// Primes are processed in batches, which may run this far past the end of the list. The padding
// holds copies of the last prime.
#define SIEVER_PADDING 128

// The constants with which divideModulo() divides by a fixed number, modulo `modulus`.
typedef struct __attribute__((aligned(8))) {
    u32 modulus, factor; // arguments of scaledModulo()
} Divider;

// What a launch of the sieve does with the bitmap. The values can be combined.
#define READS_BITMAP 1
#define WRITES_BITMAP 2
// With a bitmap, the wheel is always 2 * 3 * 5 * 7 * 11, whose classes fill whole words.
#define BITMAP_WHEEL 2310
#define BITMAP_CLASSES 480

// The "tiers" of a segment are four indices into the list of primes: where each tier starts, and
// where the primes start whose squares lie beyond the segment. A device need not use all tiers.
enum { SMALL, MIDDLE, LARGE, END };

// The numbers that one launch sieves, from `low` to origin + turns * wheel + rest.
typedef struct {
    u64 origin; // the last multiple of the wheel up to `low`
    u64 low, turns;
    u32 rest, wheel;
    u32 segments, words; // each class has this many segments, of this many words each
} Window;

typedef struct {
    u64 base;     // the number that bit 0 stands for
    u32 firstBit; // the first candidate that is in the window, and above the listed primes
    u32 endBit;   // one past the last candidate in the window
    GLOBAL const u32 *tiers;
} Segment;

FUNCTION u32 divideModulo(u64 value, Divider by)
{
    return scaledModulo(value, by.factor, by.modulus);
}

// The k-th prime of a table. Large primes are paired with small ones, so that all tables have about
// the same size.
FUNCTION u32 primeOfTable(GLOBAL const u32 *sievingPrimes, u32 table, u32 k)
{
    return sievingPrimes[k * TABLES + (k % 2 ? TABLES - 1 - table : table)];
}

// The segment that a work-group sieves. Consecutive groups take the segments of one class, from the
// cheapest to the most expensive, so that every chunk of a launch costs about the same.
FUNCTION Segment segmentOf(u32 group, Window window, GLOBAL const u32 *residues,
                           GLOBAL const u32 *tiers, u32 lastListedPrime)
{
    const u32 residueClass = group / window.segments, index = group % window.segments,
              residue = residues[residueClass];
    const u64 start = (u64)index * 32 * window.words,
              candidates = window.turns + (residue <= window.rest),
              first = max(window.low, (u64)lastListedPrime + 1);
    Segment s;
    s.base = window.origin + start * window.wheel + residue;
    s.endBit = min(candidates - min(start, candidates), (u64)32 * window.words);
    s.firstBit = s.base >= first ? 0 : (u32)(first - s.base - 1) / window.wheel + 1;
    s.firstBit = min(s.firstBit, s.endBit);
    s.tiers = tiers + index * (END + 1);
    return s;
}

// Adds a segment's primes to totals[0], and raises totals[1] to `largest`. `to` is the end of the
// whole interval.
FUNCTION void addToTotals(GLOBAL u64 *totals, u32 found, u64 largest, u64 to)
{
    if (found > 0) {
        ADD_TOTAL(&totals[0], (u64)found);
        MAX_TOTAL(&totals[1], largest, to);
    }
}
