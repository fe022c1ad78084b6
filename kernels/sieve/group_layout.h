// The layout of a sieve segment (a bit per candidate) in local memory, which avoids bank conflicts.
//
// Each of local memory's 32 banks takes one atomic operation per clock. A warp's 32 "hits" (bits to
// cross off) therefore take as many clocks as there are hits in the busiest bank, which is 3.5 on
// average if the hits are random. Here candidate k lies in bank k % 32, at bit k / 32 % 32 of row k
// / 1024. Any 32 successive multiples of an odd prime then lie in 32 different banks, and every
// 32nd multiple lies in the same bank.
//
// A spare row follows the segment, and hits beyond the segment's end are redirected to that row.
// Redirecting is cheaper than a branch, since NVIDIA's atomics cannot be predicated.

#pragma once

#include "wheel.h"

#define ROW_BITS 1024
#define ROW_BYTES 128
#define ROW_WORDS 32

// A segment in local memory. Its byte addresses run from `origin` up to `end`, which are both
// multiples of ROW_BYTES.
typedef struct {
    LOCAL u32 *words;
    u32 origin, end;
} Rows;

#ifdef __CUDACC__

// Tells the compiler that all lanes of a warp have the same value. The compiler then keeps the
// value, and what is derived from it, in the warp's uniform registers, and does not recompute it at
// each use.
FUNCTION u32 warpUniform(u32 value)
{
    return __shfl_sync(~0u, value, 0);
}

// Under CUDA, addresses are the hardware's own shared-memory addresses, which saves an addition for
// each hit.
FUNCTION u32 originOf(u32 *words)
{
    return warpUniform(__cvta_generic_to_shared(words));
}

FUNCTION void setBits(Rows, u32 address, u32 mask)
{
    asm volatile("red.shared.or.b32 [%0], %1;" ::"r"(address), "r"(mask) : "memory");
}

// OpenCL's bitselect(), as one instruction. Written with & and |, it would compile to two.
FUNCTION u32 bitselect(u32 ifClear, u32 ifSet, u32 choice)
{
    u32 bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xd8;" : "=r"(bits) : "r"(ifClear), "r"(ifSet), "r"(choice));
    return bits;
}

#else

FUNCTION u32 warpUniform(u32 value)
{
    return value;
}

FUNCTION u32 originOf(LOCAL u32 *words)
{
    return 0;
}

FUNCTION void setBits(Rows rows, u32 address, u32 mask)
{
    atomic_or((LOCAL u32 *)((LOCAL char *)rows.words + address), mask);
}

#endif

// The address of a bank's word in the row that holds `rowAddress`. Banks count modulo 32.
FUNCTION u32 addressOf(u32 rowAddress, u32 bank)
{
    return bitselect(rowAddress, 4 * bank, ROW_BYTES - 1u);
}

// A candidate's bit within its word.
FUNCTION u32 maskOf(u32 bit)
{
    return 1u << bit / 32 % 32;
}

// The word of a class that holds a candidate, and the candidate that is at a word's bit.
FUNCTION u32 wordOf(u32 bit)
{
    return bitselect(bit / 32, bit, 31u);
}

FUNCTION u32 candidateAt(u32 word, u32 bitInWord)
{
    return word / ROW_WORDS * ROW_BITS + 32 * bitInWord + word % ROW_WORDS;
}

// Crosses off one candidate. `bit` counts from address 0, not from the origin.
FUNCTION void setBit(Rows rows, u32 bit)
{
    setBits(rows, 4 * wordOf(bit), maskOf(bit));
}
