// The tuned sieve for GPUs under OpenCL: a work-group sieves a segment that fills its local memory.

#include "group_sieve.h"

__kernel void prepare(__global const uint *primes, uint primeCount, uint wheelPrimes, uint wheel,
                      uint tablePrimes, uint tableWords, uint smallUpTo, uint middleUpTo,
                      uint segments, uint words, ulong n, __global Divider *sievers,
                      __global Tiers *tiers, __global uint *tables, __global Divider *periods,
                      __global ulong *totals)
{
    const uint item = get_global_id(0), items = get_global_size(0);
    prepareSievers(item, items, primes, primeCount, wheel, sievers);
    prepareTiers(item, items, primes, primeCount, wheelPrimes + TABLES * tablePrimes, smallUpTo,
                 middleUpTo, segments, 32ul * words * wheel, tiers);
    preparePatterns(item, items, primes + wheelPrimes, tablePrimes, wheel, tableWords, tables,
                    periods);
    countListedPrimes(item, items, primes, primeCount, n, totals);
}

__kernel void sieve(__global const Divider *restrict sievers, uint primeCount,
                    __global const Tiers *restrict tiers, __global const uint *restrict tables,
                    uint tableWords, __global const Divider *restrict periods,
                    __global const uint *restrict residues, uint wheel, uint segments, uint words,
                    ulong turns, uint rest, __global ulong *totals, __local uint4 *memory)
{
    const Segment s = segmentOf(get_group_id(0), segments, words, wheel, residues, tiers,
                                sievers[primeCount - 1].modulus, turns, rest);
    sieveSegment(get_local_id(0), get_local_size(0), s, wheel, sievers, tables, tableWords, periods,
                 totals, (__local Quad *)memory);
}
