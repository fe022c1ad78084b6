// The tuned sieve for GPUs under OpenCL: a work-group sieves a segment that fills its local memory.

#include "group_sieve.h"

__kernel void sieve(__global const uint *restrict primes, uint primeCount, uint wheelPrimes,
                    uint wheel, __global const uint *restrict residues, uint classes,
                    __global const uint *restrict factors, __global const uint *restrict tables,
                    uint words, __global ulong *totals, ulong n, __local uint *segment)
{
    sieveSegment(get_group_id(0), get_local_id(0), get_local_size(0), primes, primeCount,
                 wheelPrimes, wheel, residues, classes, factors, tables, words, totals, n, segment);
}
