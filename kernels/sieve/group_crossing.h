// Phase 2 of group_sieve.h: a work-group crosses off the primes' multiples ("hits").
//
// The primes fall into three tiers by size, and each tier into tasks for one warp. Lanes never
// exchange data, so a warp here is just 32 consecutive work-items, on any hardware. A "strand" is a
// sequence of evenly spaced hits of one prime. Each lane follows several strands at once, to keep
// independent atomics in flight and share its loop's cost. group_layout.h explains the rows and
// banks of the segment, the bit array in local memory that is being sieved.

#pragma once

#include "group_layout.h"

// More strands share a task's set-up, and take two registers each. With 16, the small primes use up
// the 64 registers that a work-item may have. Middle and large primes gain nothing from more.
#define SMALL_STRANDS 16
#define STRANDS 8
#define WARPS_PER_SMALL_PRIME (ROW_BITS / 32 / SMALL_STRANDS)
#define LANES_PER_MIDDLE_PRIME (32 / STRANDS)
#define MIDDLE_PRIMES_PER_TASK STRANDS
#define LARGE_PRIMES_PER_LANE 4
#define LARGE_PRIMES_PER_TASK (32 * LARGE_PRIMES_PER_LANE)

// The largest prime of a tier, for segments of this many bits.
FUNCTION u32 tierLimit(u32 tier, u32 bits)
{
    return tier == SMALL ? bits / SMALL_HITS : tier == MIDDLE ? bits / MIDDLE_HITS : ~0u;
}

// Small primes have so many hits that several warps share one prime. A strand takes every 1,024th
// multiple, so its bank and its mask never change, and all strands advance by `prime` rows. A hit
// takes one instruction and causes no bank conflict.
FUNCTION void crossOffSmall(u32 task, u32 lane, GLOBAL const Divider *sievers, u64 base, Rows rows)
{
    const Divider siever = sievers[task / WARPS_PER_SMALL_PRIME];
    const u32 prime = siever.modulus, gap = ROW_BITS / SMALL_STRANDS * prime,
              step = ROW_BYTES * prime;
    const u32 bit = divideModulo(base, siever) + (task % WARPS_PER_SMALL_PRIME * 32 + lane) * prime;
    u32 address[SMALL_STRANDS], mask[SMALL_STRANDS];
#pragma unroll
    for (u32 k = 0; k < SMALL_STRANDS; ++k) {
        address[k] =
            addressOf(rows.origin + bit / 8 + k * (ROW_BYTES / SMALL_STRANDS * prime), bit);
        mask[k] = k == 0 ? maskOf(bit) : ROTATE_LEFT(mask[k - 1], gap / 32);
    }
    u32 done = 0;
#pragma unroll 1
    for (; done + step <= rows.end - rows.origin; done += step) {
#pragma unroll
        for (u32 k = 0; k < SMALL_STRANDS; ++k)
            setBits(rows, address[k] + done, mask[k]);
    }
#pragma unroll
    for (u32 k = 0; k < SMALL_STRANDS; ++k)
        setBits(rows, min(address[k] + done, addressOf(rows.end, bit)), mask[k]);
}

// Middle primes get four lanes each. A strand takes every 32nd multiple, so its bank never changes.
// Strand k of a lane starts at the multiple in bank lane + 4 * k. The lanes of a warp therefore
// never meet in a bank, although they work on eight different primes. A hit takes four instructions
// and causes no bank conflict.
FUNCTION void crossOffMiddle(u32 task, u32 lane, GLOBAL const Divider *sievers, u64 base, Rows rows)
{
    const Divider siever = sievers[task * MIDDLE_PRIMES_PER_TASK + lane / LANES_PER_MIDDLE_PRIME];
    const u32 prime = siever.modulus, step = 4 * prime;
    const u32 stepBack = LANES_PER_MIDDLE_PRIME * negatedInverse(prime) % 32 * prime;
    u32 bit = firstCongruent(divideModulo(base, siever), prime, lane, 32);
    u32 rowAddress[STRANDS], mask[STRANDS];
#pragma unroll
    for (u32 k = 0; k < STRANDS; ++k) {
        rowAddress[k] = rows.origin + bit / 8;
        mask[k] = maskOf(bit);
        bit = min(bit - stepBack, bit - stepBack + 32 * prime); // four banks on, modulo 32 * prime
    }
#pragma unroll 1
    for (u32 reach = step; reach <= rows.end - rows.origin; reach += step) {
#pragma unroll
        for (u32 k = 0; k < STRANDS; ++k) {
            setBits(rows, addressOf(rowAddress[k], lane + LANES_PER_MIDDLE_PRIME * k), mask[k]);
            rowAddress[k] += step;
            mask[k] = ROTATE_LEFT(mask[k], prime);
        }
    }
#pragma unroll
    for (u32 k = 0; k < STRANDS; ++k)
        setBits(rows, addressOf(min(rowAddress[k], rows.end), lane + LANES_PER_MIDDLE_PRIME * k),
                mask[k]);
}

// Large primes have too few hits to visit every bank, so a strand takes all hits of a prime, and
// bank conflicts are accepted. Consecutive primes have about the same number of hits, which keeps
// all lanes of a warp busy.
FUNCTION void crossOffLarge(u32 task, u32 lane, GLOBAL const Divider *sievers, u64 base, Rows rows)
{
    const u32 bits = 8 * (rows.end - rows.origin);
    u32 prime[LARGE_PRIMES_PER_LANE], bit[LARGE_PRIMES_PER_LANE];
#pragma unroll
    for (u32 k = 0; k < LARGE_PRIMES_PER_LANE; ++k) {
        const Divider siever = (sievers + (task * LARGE_PRIMES_PER_TASK + lane))[32 * k];
        prime[k] = siever.modulus;
        bit[k] = 8 * rows.origin + divideModulo(base, siever);
    }
    // The first loop runs while even the largest prime's hits must lie inside the segment. The
    // second loop redirects hits beyond the end, and runs while the smallest prime's hits may lie
    // inside.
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

// Returns a warp's next task. The cost of tasks falls or rises along a tier, so the tasks are
// assigned to the warps in ascending and descending order by turns. A shared queue would balance
// the load better, but is 9% slower on an H200.
FUNCTION u32 nextTask(u32 task, u32 *gap, u32 warps)
{
    *gap = 2 * warps - *gap;
    return task + *gap;
}

// The small and large tiers are limited by local memory, and the middle tier by arithmetic. To use
// both at once, warps start in different tiers. They do so in sets of four, because a
// multiprocessor has four schedulers. A tier's last task may include primes of the next tier, which
// does no harm.
FUNCTION void crossOffTiers(u32 item, GLOBAL const Divider *sievers, Segment s, Rows rows)
{
    const u32 warp = warpUniform(item / 32), lane = item % 32, warps = GROUP / 32;
    GLOBAL const u32 *tiers = s.tiers;
#pragma unroll 1
    for (u32 visit = 0; visit < 3; ++visit) {
        const u32 tier = (visit + warp / 4) % 3;
        u32 gap = 2 * warp + 1;
        if (tier == SMALL) {
            const u32 tasks = (tiers[MIDDLE] - tiers[SMALL]) * WARPS_PER_SMALL_PRIME;
            for (u32 task = warp; task < tasks; task = nextTask(task, &gap, warps))
                crossOffSmall(task, lane, sievers + tiers[SMALL], s.base, rows);
        } else if (tier == MIDDLE) {
            // The tasks go to the warps in reverse order here, so that the warps with the most
            // expensive small primes get the cheapest middle primes.
            const u32 primes = tiers[LARGE] - tiers[MIDDLE];
            gap = 2 * warps - gap;
            for (u32 task = warps - 1 - warp; task * MIDDLE_PRIMES_PER_TASK < primes;
                 task = nextTask(task, &gap, warps))
                crossOffMiddle(task, lane, sievers + tiers[MIDDLE], s.base, rows);
        } else {
            // Starting with the largest primes is 1% faster.
            const u32 primes = tiers[END] - tiers[LARGE];
            const u32 tasks = (primes + LARGE_PRIMES_PER_TASK - 1) / LARGE_PRIMES_PER_TASK;
            for (u32 task = warp; task < tasks; task = nextTask(task, &gap, warps))
                crossOffLarge(tasks - 1 - task, lane, sievers + tiers[LARGE], s.base, rows);
        }
    }
}
