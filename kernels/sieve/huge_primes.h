// Crosses off the multiples of "huge" primes, which matter far from zero. Near 2^64 there are 203
// million sieving primes, and most of them miss a given segment (see wheel.h), or even the whole
// window. Each huge prime is therefore handled once for all classes, with atomics in the bitmap.
//
// The host lists no huge primes. An earlier launch of the sieve has found them, and left them in a
// bitmap of their own, `roots`.
//
// Include this file after the definitions of wordOf(), maskOf() and candidateAt().

#pragma once

#include "wheel.h"

// The distance from `origin`, which is even, to the prime's first odd multiple that needs crossing
// off.
FUNCTION u64 firstHugeHit(u64 origin, u32 prime)
{
    if ((u64)prime * prime >= origin)
        return (u64)prime * prime - origin;
    const u64 distance = prime - origin % prime;
    return distance % 2 ? distance : distance + prime;
}

// The window is taken in slabs of `slabTurns` turns of the wheel, so that the part of the bitmap in
// use stays in the cache. A slab must be shorter than 2^32. For each slab, `sharers` groups share
// the huge primes of one class, which has `rootWords` words in `roots`.
KERNEL crossOffHuge(Window window, u32 slabTurns, u32 sharers, GLOBAL const u32 *RESTRICT residues,
                    GLOBAL const u32 *RESTRICT roots, u32 rootWords, GLOBAL u32 *bitmap)
{
    // The class of each odd residue, or BITMAP_CLASSES if the residue is in no class.
    LOCAL_VARIABLE unsigned short classOf[BITMAP_WHEEL / 2];
    if (!USES_BITMAP)
        return;
    const u32 item = LOCAL_ID, group = GROUP_ID;
    for (u32 i = item; i < BITMAP_WHEEL / 2; i += LIGHT_GROUP)
        classOf[i] = BITMAP_CLASSES;
    BARRIER();
    for (u32 i = item; i < BITMAP_CLASSES; i += LIGHT_GROUP)
        classOf[residues[i] / 2] = i;
    BARRIER();

    const u32 rootClass = group / sharers % BITMAP_CLASSES, residue = residues[rootClass];
    const u32 firstTurn = group / sharers / BITMAP_CLASSES * slabTurns;
    if (firstTurn > window.turns)
        return;
    const u64 origin = window.origin + (u64)firstTurn * BITMAP_WHEEL;
    const u32 length = min((u64)slabTurns * BITMAP_WHEEL,
                           (window.turns - firstTurn) * BITMAP_WHEEL + window.rest + 1);
    const u32 classWords = window.segments * window.words;

    for (u32 word = group % sharers * LIGHT_GROUP + item; word < rootWords;
         word += sharers * LIGHT_GROUP) {
        for (u32 left = ~roots[rootClass * rootWords + word]; left != 0;) {
            const u32 bit = 31 - LEADING_ZEROS(left);
            left ^= 1u << bit;
            const u32 prime = candidateAt(word, bit) * BITMAP_WHEEL + residue;
            for (u64 hit = firstHugeHit(origin, prime); hit < length; hit += 2 * (u64)prime) {
                const u32 hitClass = classOf[(u32)hit % BITMAP_WHEEL / 2];
                const u32 turn = firstTurn + (u32)hit / BITMAP_WHEEL;
                if (hitClass < BITMAP_CLASSES)
                    ATOMIC_OR(&bitmap[hitClass * classWords + wordOf(turn)], maskOf(turn));
            }
        }
    }
}
