// The tuned sieve for CUDA: a block sieves a segment that fills a multiprocessor's shared memory.

#include "group_sieve.h"

__global__ void prepare(const u32 *primes, u32 primeCount, u32 wheelPrimes, u32 wheel, u32 *factors,
                        u32 *tables, u64 *totals, u64 n)
{
    prepareShare(blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x, primes, primeCount,
                 wheelPrimes, wheel, factors, tables, totals, n);
}

__global__ void __launch_bounds__(1024)
    sieve(const u32 *__restrict__ primes, u32 primeCount, u32 wheelPrimes, u32 wheel,
          const u32 *__restrict__ residues, u32 classes, const u32 *__restrict__ factors,
          const u32 *__restrict__ tables, u32 words, u64 *totals, u64 n)
{
    extern __shared__ u32 segment[];
    sieveSegment(blockIdx.x, threadIdx.x, blockDim.x, primes, primeCount, wheelPrimes, wheel,
                 residues, classes, factors, tables, words, totals, n, segment);
}
