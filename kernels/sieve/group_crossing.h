// Crossing off by a work-group, tier by tier. Each function does one task, the work of one warp.
//
// Lanes never talk to each other, so a warp is just 32 work-items in a row, and the result is the
// same on hardware that groups them otherwise. A lane follows several strands of hits at once, to
// have independent atomics in flight and to spread the cost of its loop.

#pragma once

#include "group_layout.h"

#define STRANDS 8
#define WARPS_PER_SMALL_PRIME (ROW_BITS / 32 / STRANDS)
#define LANES_PER_MIDDLE_PRIME (32 / STRANDS)
#define MIDDLE_PRIMES_PER_TASK STRANDS
#define LARGE_PRIMES_PER_LANE 4
#define LARGE_PRIMES_PER_TASK (32 * LARGE_PRIMES_PER_LANE)

// A strand takes every 1,024th multiple, so it keeps its bank and its mask, and all strands move on
// by the same `prime` rows. A hit is one instruction and free of conflicts.
FUNCTION void crossOffSmall(u32 task, u32 lane, GLOBAL const Divider *sievers, u64 base, Rows rows)
{
    const Divider siever = sievers[task / WARPS_PER_SMALL_PRIME];
    const u32 prime = siever.modulus, gap = ROW_BITS / STRANDS * prime, step = ROW_BYTES * prime;
    const u32 bit = divide(base, siever) + (task % WARPS_PER_SMALL_PRIME * 32 + lane) * prime;
    u32 place[STRANDS], mask[STRANDS];
#pragma unroll
    for (u32 k = 0; k < STRANDS; ++k) {
        place[k] = placeOf(rows.origin + bit / 8 + k * (ROW_BYTES / STRANDS * prime), bit);
        mask[k] = k == 0 ? maskOf(bit) : ROTATE_LEFT(mask[k - 1], gap / 32);
    }
    u32 done = 0;
#pragma unroll 1
    for (; done + step <= rows.end - rows.origin; done += step) {
#pragma unroll
        for (u32 k = 0; k < STRANDS; ++k)
            setBits(rows, place[k] + done, mask[k]);
    }
#pragma unroll
    for (u32 k = 0; k < STRANDS; ++k)
        setBits(rows, min(place[k] + done, placeOf(rows.end, bit)), mask[k]);
}

// A strand takes every 32nd multiple, so it keeps its bank. Strand k of a lane starts at the
// multiple in bank lane + 4 * k, so four lanes cover a prime, and the lanes of a warp never meet in
// a bank although they work on eight primes. A hit is four instructions and free of conflicts.
FUNCTION void crossOffMiddle(u32 task, u32 lane, GLOBAL const Divider *sievers, u64 base, Rows rows)
{
    const Divider siever = sievers[task * MIDDLE_PRIMES_PER_TASK + lane / LANES_PER_MIDDLE_PRIME];
    const u32 prime = siever.modulus, step = 4 * prime;
    const u32 back = LANES_PER_MIDDLE_PRIME * negatedInverse(prime) % 32 * prime;
    u32 bit = firstCongruent(divide(base, siever), prime, lane, 32);
    u32 inRow[STRANDS], mask[STRANDS];
#pragma unroll
    for (u32 k = 0; k < STRANDS; ++k) {
        inRow[k] = rows.origin + bit / 8;
        mask[k] = maskOf(bit);
        bit = min(bit - back, bit - back + 32 * prime); // four banks on, modulo 32 * prime
    }
#pragma unroll 1
    for (u32 reach = step; reach <= rows.end - rows.origin; reach += step) {
#pragma unroll
        for (u32 k = 0; k < STRANDS; ++k) {
            setBits(rows, placeOf(inRow[k], lane + LANES_PER_MIDDLE_PRIME * k), mask[k]);
            inRow[k] += step;
            mask[k] = ROTATE_LEFT(mask[k], prime);
        }
    }
#pragma unroll
    for (u32 k = 0; k < STRANDS; ++k)
        setBits(rows, placeOf(min(inRow[k], rows.end), lane + LANES_PER_MIDDLE_PRIME * k), mask[k]);
}

// A strand is a whole prime, which has too few hits to visit every bank, so conflicts are accepted.
// Neighbours in the list have about as many hits, which keeps a warp's lanes busy.
FUNCTION void crossOffLarge(u32 task, u32 lane, GLOBAL const Divider *sievers, u64 base, Rows rows)
{
    const u32 bits = 8 * (rows.end - rows.origin);
    u32 prime[LARGE_PRIMES_PER_LANE], bit[LARGE_PRIMES_PER_LANE];
#pragma unroll
    for (u32 k = 0; k < LARGE_PRIMES_PER_LANE; ++k) {
        const Divider siever = (sievers + (task * LARGE_PRIMES_PER_TASK + lane))[32 * k];
        prime[k] = siever.modulus;
        bit[k] = 8 * rows.origin + divide(base, siever);
    }
    // The largest prime says how long all hits are inside, and the smallest how long any may be.
    const u32 smallest = prime[0], largest = prime[LARGE_PRIMES_PER_LANE - 1];
    u32 least = 0;
#pragma unroll 1
    for (u32 most = largest; most <= bits; most += largest, least += smallest) {
#pragma unroll
        for (u32 k = 0; k < LARGE_PRIMES_PER_LANE; ++k) {
            setBit(rows, bit[k]);
            bit[k] += prime[k];
        }
    }
#pragma unroll 1
    do {
#pragma unroll
        for (u32 k = 0; k < LARGE_PRIMES_PER_LANE; ++k) {
            setBit(rows, min(bit[k], 8 * rows.end + lane));
            bit[k] += prime[k];
        }
        least += smallest;
    } while (least < bits);
}

// Tasks are dealt to the warps back and forth, as their costs fall or rise along a tier. Taking
// them from a queue balances better but is 9% slower on an H200.
FUNCTION u32 nextTask(u32 task, u32 *gap, u32 warps)
{
    *gap = 2 * warps - *gap;
    return task + *gap;
}

// The small and large tiers are held up by local memory, and the middle one by arithmetic. So warps
// start in different tiers, in fours because a multiprocessor has four schedulers. A last task may
// run on into the next tier's primes, which does no harm.
FUNCTION void crossOffTiers(u32 item, u32 items, GLOBAL const Divider *sievers, Segment s,
                            Rows rows)
{
    const u32 warp = uniform(item / 32), lane = item % 32, warps = items / 32;
    const Tiers tiers = s.tiers;
#pragma unroll 1
    for (u32 turn = 0; turn < 3; ++turn) {
        const u32 tier = (turn + warp / 4) % 3;
        u32 gap = 2 * warp + 1;
        if (tier == 0) {
            const u32 tasks = (tiers.middle - tiers.small) * WARPS_PER_SMALL_PRIME;
            for (u32 task = warp; task < tasks; task = nextTask(task, &gap, warps))
                crossOffSmall(task, lane, sievers + tiers.small, s.base, rows);
        } else if (tier == 1) {
            // The warps that had the dearest small primes get the cheapest of the first round.
            const u32 primes = tiers.large - tiers.middle;
            gap = 2 * warps - gap;
            for (u32 task = warps - 1 - warp; task * MIDDLE_PRIMES_PER_TASK < primes;
                 task = nextTask(task, &gap, warps))
                crossOffMiddle(task, lane, sievers + tiers.middle, s.base, rows);
        } else {
            // From the top, which is 1% faster.
            const u32 primes = tiers.end - tiers.large;
            const u32 tasks = (primes + LARGE_PRIMES_PER_TASK - 1) / LARGE_PRIMES_PER_TASK;
            for (u32 task = warp; task < tasks; task = nextTask(task, &gap, warps))
                crossOffLarge(tasks - 1 - task, lane, sievers + tiers.large, s.base, rows);
        }
    }
}
