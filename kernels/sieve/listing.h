// Lists a window's primes in ascending order. The sieve has left them in the bitmap class by class
// (see wheel.h), but numbers ascend by turn of the wheel first, and by class within a turn. Two
// launches follow, in which each work-group takes a "tile" of 1,024 turns:
//
//   1. transposeTile puts the bits of each turn together, and counts the tile's primes.
//   2. listTile turns the bits into numbers. Its speed is that of writing them to memory.
//
// Include this file after the definition of candidateAt().

#pragma once

#include "wheel.h"

#define TILE_TURNS 1024
#define TURN_WORDS (BITMAP_CLASSES / 32)
#define TILE_WORDS (TILE_TURNS * TURN_WORDS)

// Transposes a square of 32 x 32 bits in registers. Each round swaps two quarters of every square,
// from the whole one down to those of 2 x 2 bits.
FUNCTION void transposeBits(u32 *words)
{
#pragma unroll
    for (u32 round = 0; round < 5; ++round) {
        const u32 side = 16 >> round, lowerBits = ~0u / ((1u << side) + 1);
#pragma unroll
        for (u32 i = 0; i < 32; ++i) {
            if (i & side)
                continue;
            const u32 difference = (words[i] >> side ^ words[i + side]) & lowerBits;
            words[i] ^= difference << side;
            words[i + side] ^= difference;
        }
    }
}

// In `tiles`, a set bit is a prime, and a word has 32 classes of one turn. A tile starts with the
// first word of all its turns, so that neighbouring work-items write neighbouring words.
KERNEL transposeTile(GLOBAL const u32 *RESTRICT bitmap, u32 classWords, GLOBAL u32 *RESTRICT tiles,
                     GLOBAL u32 *RESTRICT tilePrimes)
{
    LOCAL_VARIABLE u32 total;
    if (!USES_BITMAP)
        return;
    const u32 item = LOCAL_ID, tile = GROUP_ID;
    if (item == 0)
        total = 0;
    BARRIER();
    u32 count = 0;
    for (u32 square = item; square < TILE_WORDS / 32; square += LIGHT_GROUP) {
        const u32 wordOfTurn = square / 32, column = square % 32;
        u32 words[32];
#pragma unroll
        for (u32 i = 0; i < 32; ++i)
            words[i] = ~bitmap[(32 * wordOfTurn + i) * classWords + 32 * tile + column];
        transposeBits(words);
#pragma unroll
        for (u32 i = 0; i < 32; ++i) {
            tiles[tile * TILE_WORDS + wordOfTurn * TILE_TURNS + candidateAt(column, i)] = words[i];
            count += POPCOUNT(words[i]);
        }
    }
    ATOMIC_ADD(&total, count);
    BARRIER();
    if (item == 0)
        tilePrimes[tile] = total;
}

// Returns the sum of `value` over this work-item and those before it, and gives the whole group's
// sum in `total`. `sums` has room for two values per work-item, which are used by turns, so that
// each round needs one barrier. A barrier must separate two calls.
FUNCTION u32 runningSum(u32 item, u32 value, LOCAL u32 *sums, u32 *total)
{
    u32 side = 0;
#pragma unroll 1 // PoCL 3.1 crashes on the unrolled loop
    for (u32 gap = 1; gap < LIGHT_GROUP; gap *= 2, side = LIGHT_GROUP - side) {
        sums[side + item] = value;
        BARRIER();
        value += item >= gap ? sums[side + item - gap] : 0;
    }
    sums[side + item] = value;
    BARRIER();
    *total = sums[side + LIGHT_GROUP - 1];
    return value;
}

// The list starts with primes[listed[0]] up to primes[listed[1] - 1], which are not in the bitmap.
KERNEL listTile(u64 windowOrigin, GLOBAL const u32 *RESTRICT residues,
                GLOBAL const u32 *RESTRICT primes, GLOBAL const u32 *RESTRICT listed,
                GLOBAL const u32 *RESTRICT tiles, GLOBAL const u32 *RESTRICT tilePrimes,
                GLOBAL u64 *RESTRICT list)
{
    LOCAL_VARIABLE u32 sums[2 * LIGHT_GROUP];
    LOCAL_VARIABLE unsigned short found[32 * LIGHT_GROUP];
    if (!USES_BITMAP)
        return;
    const u32 item = LOCAL_ID, tile = GROUP_ID, listedCount = listed[1] - listed[0];
    for (u32 i = item; tile == 0 && i < listedCount; i += LIGHT_GROUP)
        list[i] = primes[listed[0] + i];

    u32 share = 0, earlier;
    for (u32 i = item; i < tile; i += LIGHT_GROUP)
        share += tilePrimes[i];
    runningSum(item, share, sums, &earlier);
    BARRIER();
    list += listedCount + earlier;

    // The group takes a word per work-item at a time. It gathers the positions of the set bits in
    // local memory, so that neighbouring work-items can then write neighbouring primes.
    const u64 origin = windowOrigin + (u64)tile * TILE_TURNS * BITMAP_WHEEL;
    for (u32 firstWord = 0; firstWord < TILE_WORDS; firstWord += LIGHT_GROUP) {
        const u32 word = firstWord + item;
        u32 bits = 0, count;
        if (word < TILE_WORDS)
            bits = tiles[tile * TILE_WORDS + word % TURN_WORDS * TILE_TURNS + word / TURN_WORDS];
        for (u32 end = runningSum(item, POPCOUNT(bits), sums, &count); bits != 0;) {
            const u32 bit = 31 - LEADING_ZEROS(bits);
            bits ^= 1u << bit;
            found[--end] = 32 * item + bit;
        }
        BARRIER();
        for (u32 i = item; i < count; i += LIGHT_GROUP) {
            const u32 position = 32 * firstWord + found[i];
            list[i] = origin + (position / BITMAP_CLASSES * BITMAP_WHEEL +
                                residues[position % BITMAP_CLASSES]);
        }
        list += count;
    }
}
