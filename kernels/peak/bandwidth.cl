// Reads, writes and copies memory as fast as the device can. Each work-item moves EACH vectors.
// They lie a group's width apart, so that each step of a group covers one contiguous range.

#include "vector.h"

static inline size_t vectorAt(int step)
{
    return (get_group_id(0) * EACH + step) * get_local_size(0) + get_local_id(0);
}

// Each work-item writes only one float, so nearly all the traffic is reads.
__kernel void read_all(__global const VECTOR *in, __global float *sums)
{
    VECTOR sum = 0;
#pragma unroll
    for (int step = 0; step < EACH; ++step)
        sum += in[vectorAt(step)];
    sums[get_global_id(0)] = SUM_OF_LANES(sum);
}

__kernel void write_all(__global VECTOR *out)
{
#pragma unroll
    for (int step = 0; step < EACH; ++step)
        out[vectorAt(step)] = 1;
}

// `restrict` lets the compiler issue all loads before the first store.
__kernel void copy_all(__global const VECTOR *restrict in, __global VECTOR *restrict out)
{
#pragma unroll
    for (int step = 0; step < EACH; ++step)
        out[vectorAt(step)] = in[vectorAt(step)];
}
