// Division modulo an odd number with no divide instruction, which would cost more than the crossing
// off of a large prime.

#pragma once

#include "dialect.h"

// -1 / odd modulo 2^32. The first guess has 5 good bits, and each of Newton's steps doubles them.
FUNCTION u32 negatedInverse(u32 odd)
{
    u32 inverse = (3 * odd) ^ 28;
    inverse *= 2 + odd * inverse;
    inverse *= 2 + odd * inverse;
    return inverse * (2 + odd * inverse);
}

// Montgomery's reduction: value / 2^32 modulo the modulus, below value / 2^32 + modulus.
FUNCTION u32 reduce(u64 value, u32 modulus)
{
    return (value + (u64)((u32)value * negatedInverse(modulus)) * modulus) >> 32;
}

// value * factor / 2^64 modulo the modulus, for a value below 2^63 and a factor below the modulus.
FUNCTION u32 scaledModulo(u64 value, u32 factor, u32 modulus)
{
    const u32 result = reduce((u64)reduce(value, modulus) * factor, modulus);
    return min(result, result - modulus);
}

// The factor with which scaledModulo divides by `divisor`. Euclid's algorithm finds the inverse.
FUNCTION u32 factorForDividing(u32 divisor, u32 modulus)
{
    int a = modulus, b = divisor % modulus, x = 0, y = 1;
    while (b > 1) {
        const int quotient = a / b, remainder = a - quotient * b, next = x - quotient * y;
        a = b, b = remainder, x = y, y = next;
    }
    const u64 inverse = y < 0 ? y + modulus : y;
    return (((inverse << 32) % modulus) << 32) % modulus;
}

// The first of from, from + odd, from + 2 * odd, ... that is `wanted` modulo a power of two.
FUNCTION u32 firstCongruent(u32 from, u32 odd, u32 wanted, u32 powerOfTwo)
{
    return from + (from - wanted) * negatedInverse(odd) % powerOfTwo * odd;
}
