// What the tuned sieves share, in the common ground of OpenCL C and CUDA.
//
// A segment holds the candidates base, base + wheel, base + 2 * wheel, ..., one bit each, set when
// crossed off. Since wheel is coprime to every sieving prime p, p hits each p-th bit, and the only
// thing to work out is the first.
//
// Segments cross off every multiple of the tabled primes, those primes too. So they count only the
// numbers above the table, and the preparing launch counts the table.

#ifdef __CUDACC__
typedef unsigned u32;
typedef unsigned long long u64;
#define FUNCTION __device__ inline
#define GLOBAL
#define LOCAL
#define MUL_HIGH __umulhi
#define POPCOUNT __popc
#define LEADING_ZEROS __clz
#define ADD_TOTAL atomicAdd
#define MAX_TOTAL atomicMax
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
typedef uint u32;
typedef ulong u64;
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define MUL_HIGH(a, b) ((u32)((u64)(a) * (b) >> 32))
#define POPCOUNT popcount
#define LEADING_ZEROS clz
#define ADD_TOTAL atom_add
#define MAX_TOTAL atom_max
#endif

// The inverse of an odd number modulo 2^32. The first guess has 5 good bits, and each of Newton's
// steps doubles them.
FUNCTION u32 inverseOfOdd(u32 odd)
{
    u32 inverse = (3 * odd) ^ 2;
    for (int step = 0; step < 3; ++step)
        inverse *= 2 - odd * inverse;
    return inverse;
}

// value * factor / 2^64 modulo an odd modulus, by two Montgomery reductions: exact for any value
// below 2^63, and with no division, which would cost more than the crossing off of a large prime.
FUNCTION u32 scaledModulo(u64 value, u32 factor, u32 modulus)
{
    const u32 inverse = inverseOfOdd(modulus);
    const u32 reduced = (u32)(value >> 32) + modulus - MUL_HIGH((u32)value * inverse, modulus);
    const u32 result = MUL_HIGH(reduced, factor) - MUL_HIGH(reduced * factor * inverse, modulus);
    return min(result, result + modulus);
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

// Each table holds the pattern of two small primes, over as many words as their product, after
// which it repeats on a word boundary. Its last word is the factor that finds a segment's place in
// it.
FUNCTION u32 tablePeriod(GLOBAL const u32 *primes, u32 wheelPrimes, u32 table)
{
    return primes[wheelPrimes + 2 * table] * primes[wheelPrimes + 2 * table + 1];
}

FUNCTION u32 tableStart(GLOBAL const u32 *tables, u32 table, u32 period, u64 base)
{
    return scaledModulo(base, tables[(table + 1) * TABLE_WORDS - 1], period);
}

FUNCTION u32 multiplesInWord(u32 word, u32 prime)
{
    u32 bits = 0;
    for (u32 bit = (prime - 32 * word % prime) % prime; bit < 32; bit += prime)
        bits |= 1u << bit;
    return bits;
}

// The work of one of `items` work-items in the preparing launch.
FUNCTION void prepareShare(u32 item, u32 items, GLOBAL const u32 *primes, u32 primeCount,
                           u32 wheelPrimes, u32 wheel, GLOBAL u32 *factors, GLOBAL u32 *tables,
                           GLOBAL u64 *totals, u64 n)
{
    for (u32 i = item; i < primeCount; i += items) {
        const u32 prime = primes[i];
        // The first hit is at -base / wheel modulo the prime.
        if (i >= wheelPrimes)
            factors[i] = prime - factorForDividing(wheel, prime);
        if (prime <= n && (i + 1 == primeCount || primes[i + 1] > n)) {
            ADD_TOTAL(&totals[0], (u64)i + 1);
            MAX_TOTAL(&totals[1], (u64)prime);
        }
    }
    for (u32 i = item; i < TABLES * TABLE_WORDS; i += items) {
        const u32 table = i / TABLE_WORDS, word = i % TABLE_WORDS;
        GLOBAL const u32 *pair = primes + wheelPrimes + 2 * table;
        tables[i] = word == TABLE_WORDS - 1
                        ? factorForDividing(32 * wheel, pair[0] * pair[1])
                        : multiplesInWord(word, pair[0]) | multiplesInWord(word, pair[1]);
    }
}

typedef struct {
    u64 base;     // the number that bit 0 stands for
    u32 firstBit; // of those that count: above the tabled primes, and up to n
    u32 endBit;
    u32 root; // no prime above this has anything new to cross off
} Segment;

FUNCTION Segment segmentOf(u64 group, GLOBAL const u32 *residues, u32 classes, u32 wheel, u32 words,
                           u32 lastTabledPrime, u64 n)
{
    Segment s;
    s.base = group / classes * 32 * words * wheel + residues[group % classes];
    s.firstBit = s.base > lastTabledPrime ? 0 : (lastTabledPrime - (u32)s.base) / wheel + 1;
    s.endBit = s.base > n ? 0 : (u32)min((n - s.base) / wheel + 1, (u64)32 * words);
    s.root = (u32)(1.0001f * sqrt((float)(s.base + (u64)s.endBit * wheel))) + 1;
    return s;
}

// The primes in a word of the finished segment, as set bits.
FUNCTION u32 survivors(Segment s, u32 word, u32 crossed)
{
    u32 bits = ~crossed;
    if (32 * word < s.firstBit)
        bits = s.firstBit - 32 * word < 32 ? bits & (~0u << (s.firstBit & 31)) : 0;
    if (32 * word + 32 > s.endBit)
        bits &= (1u << (s.endBit & 31)) - 1;
    return bits;
}

FUNCTION void addToTotals(GLOBAL u64 *totals, Segment s, u32 wheel, u32 found, u32 lastBit)
{
    if (found > 0) {
        ADD_TOTAL(&totals[0], (u64)found);
        MAX_TOTAL(&totals[1], s.base + (u64)lastBit * wheel);
    }
}

#ifndef __CUDACC__
__kernel void prepare(__global const uint *primes, uint primeCount, uint wheelPrimes, uint wheel,
                      __global uint *factors, __global uint *tables, __global ulong *totals,
                      ulong n)
{
    prepareShare(get_global_id(0), get_global_size(0), primes, primeCount, wheelPrimes, wheel,
                 factors, tables, totals, n);
}
#endif
