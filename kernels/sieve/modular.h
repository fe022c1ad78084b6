// Division modulo an odd number, by multiplications alone. The sieve divides for each prime in each
// segment, and a divide instruction would cost more than crossing off a large prime does.

#pragma once

#include "dialect.h"

// Returns -1 / odd modulo 2^32. The first guess has 5 correct bits, and each step of Newton's
// method doubles that number.
FUNCTION u32 negatedInverse(u32 odd)
{
    u32 inverse = (3 * odd) ^ 28;
    inverse *= 2 + odd * inverse;
    inverse *= 2 + odd * inverse;
    return inverse * (2 + odd * inverse);
}

// Returns a number congruent to value * 2^-32 (mod modulus) and below (value >> 32) + modulus, if
// that bound fits in 32 bits. Otherwise the result wraps around.
FUNCTION u32 montgomeryReduce(u64 value, u32 modulus)
{
    return (value + (u64)((u32)value * negatedInverse(modulus)) * modulus) >> 32;
}

// Returns value * factor / 2^64 modulo the modulus. The modulus must be below 2^31, and the factor
// below the modulus.
FUNCTION u32 scaledModulo(u64 value, u32 factor, u32 modulus)
{
    // For values of 2^63 and more, subtracting the modulus undoes any wrapping.
    const u32 reduced = montgomeryReduce(value, modulus) - (u32)(value >> 63) * modulus;
    const u32 result = montgomeryReduce((u64)reduced * factor, modulus);
    return min(result, result - modulus);
}

// Returns the factor with which scaledModulo() divides by `divisor`. The extended Euclidean
// algorithm finds the divisor's inverse.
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

// Returns the first of from, from + odd, from + 2 * odd, ... that equals `wanted` modulo a power of
// two.
FUNCTION u32 firstCongruent(u32 from, u32 odd, u32 wanted, u32 powerOfTwo)
{
    return from + (from - wanted) * negatedInverse(odd) % powerOfTwo * odd;
}
