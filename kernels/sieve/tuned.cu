// The tuned sieve for CUDA: a block sieves a segment that fills a multiprocessor's shared memory.

#include "group_sieve.h"

__global__ void prepare(const u32 *primes, u32 primeCount, u32 wheelPrimes, u32 wheel,
                        u32 tablePrimes, u32 tableWords, u32 smallUpTo, u32 middleUpTo,
                        u32 segments, u32 words, u64 n, Divider *sievers, Tiers *tiers, u32 *tables,
                        Divider *periods, u64 *totals)
{
    const u32 item = blockIdx.x * blockDim.x + threadIdx.x, items = gridDim.x * blockDim.x;
    prepareSievers(item, items, primes, primeCount, wheel, sievers);
    prepareTiers(item, items, primes, primeCount, wheelPrimes + TABLES * tablePrimes, smallUpTo,
                 middleUpTo, segments, (u64)32 * words * wheel, tiers);
    preparePatterns(item, items, primes + wheelPrimes, tablePrimes, wheel, tableWords, tables,
                    periods);
    countListedPrimes(item, items, primes, primeCount, n, totals);
}

__global__ void __launch_bounds__(GROUP, 1)
    sieve(const Divider *__restrict__ sievers, u32 primeCount, const Tiers *__restrict__ tiers,
          const u32 *__restrict__ tables, u32 tableWords, const Divider *__restrict__ periods,
          const u32 *__restrict__ residues, u32 wheel, u32 segments, u32 words, u64 turns, u32 rest,
          u64 *totals)
{
    extern __shared__ __align__(ROW_BYTES) Quad memory[];
    const Segment s = segmentOf(blockIdx.x, segments, words, wheel, residues, tiers,
                                sievers[primeCount - 1].modulus, turns, rest);
    sieveSegment(threadIdx.x, GROUP, s, wheel, sievers, tables, tableWords, periods, totals,
                 memory);
}
