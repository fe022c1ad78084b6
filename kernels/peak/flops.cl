#include "across.h"

// CHAINS independent multiply-adds hide each other's latency. Each settles at 2, so the values stay
// ordinary however long it runs.
__kernel void multiply_add(__global float *sums, float half_of_one, float one)
{
    VECTOR chain[CHAINS];
#pragma unroll
    for (int i = 0; i < CHAINS; ++i)
        chain[i] = get_local_id(0) + i;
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
    sums[get_global_id(0)] = ACROSS(sum);
}
