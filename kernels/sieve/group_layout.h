// How a GPU's segment lies in local memory.
//
// Local memory takes one atomic operation in each of its 32 banks per clock, so what a warp's 32
// hits cost is the most that fall in one bank: 3.5 clocks if they are random. Here candidate k lies
// in bank k % 32, at bit k / 32 % 32 of row k / 1024. Any 32 successive multiples of an odd prime
// are then in 32 different banks, and every 32nd multiple is in the same one.
//
// A spare row follows the segment. Hits beyond the end are sent there, which is cheaper than a
// branch, since NVIDIA's atomics cannot be predicated.

#pragma once

#include "wheel.h"

#define ROW_BITS 1024
#define ROW_BYTES 128
#define ROW_WORDS 32

// Places in a segment are byte addresses from `origin` up to `end`, both multiples of ROW_BYTES.
typedef struct {
    LOCAL u32 *words;
    u32 origin, end;
} Rows;

#ifdef __CUDACC__

// Tells the compiler that a warp's lanes agree on a value. It then keeps the value, and what
// follows from it, in the warp's uniform registers, and does not work it out again at each use.
FUNCTION u32 uniform(u32 value)
{
    return __shfl_sync(~0u, value, 0);
}

// Places are the hardware's own addresses, which saves an addition for each hit.
FUNCTION u32 originOf(u32 *words)
{
    return uniform(__cvta_generic_to_shared(words));
}

FUNCTION void setBits(Rows, u32 place, u32 mask)
{
    asm volatile("red.shared.or.b32 [%0], %1;" ::"r"(place), "r"(mask) : "memory");
}

// As in OpenCL. Written with & and |, it would be compiled to two instructions.
FUNCTION u32 bitselect(u32 ifClear, u32 ifSet, u32 choice)
{
    u32 bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xd8;" : "=r"(bits) : "r"(ifClear), "r"(ifSet), "r"(choice));
    return bits;
}

#else

FUNCTION u32 uniform(u32 value)
{
    return value;
}

FUNCTION u32 originOf(LOCAL u32 *words)
{
    return 0;
}

FUNCTION void setBits(Rows rows, u32 place, u32 mask)
{
    atomic_or((LOCAL u32 *)((LOCAL char *)rows.words + place), mask);
}

#endif

// The place of a bank's word in the row that holds the address `inRow`. Banks count modulo 32.
FUNCTION u32 placeOf(u32 inRow, u32 bank)
{
    return bitselect(inRow, 4 * bank, ROW_BYTES - 1u);
}

FUNCTION u32 maskOf(u32 bit)
{
    return 1u << bit / 32 % 32;
}

// `bit` counts from address 0, not from the origin.
FUNCTION void setBit(Rows rows, u32 bit)
{
    setBits(rows, 4 * bitselect(bit / 32, bit, 31u), maskOf(bit));
}
