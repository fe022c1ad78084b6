#include "dialect.h"
#include "vector.h"

// Does multiply-adds as fast as the device can. Each work-item keeps CHAINS independent chains
// going, which hide each other's latency. The constants are arguments, so that the compiler cannot
// fold them. Each chain converges to 2, so no value overflows or becomes denormal.
KERNEL multiply_add(GLOBAL REAL *sums, REAL half_of_one, REAL one)
{
    VECTOR chain[CHAINS];
#pragma unroll
    for (int i = 0; i < CHAINS; ++i)
        chain[i] = LOCAL_ID + i;
#pragma unroll 64
    for (int step = 0; step < STEPS; ++step) {
#pragma unroll
        for (int i = 0; i < CHAINS; ++i)
            chain[i] = chain[i] * half_of_one + one;
    }
    VECTOR sum = 0;
#pragma unroll
    for (int i = 0; i < CHAINS; ++i)
        sum += chain[i];
    sums[GLOBAL_ID] = SUM_OF_LANES(sum);
}
