#include "across.h"

// Each work-item adds up EACH vectors, a group's width apart, and writes one float. So nearly all
// the traffic is reads, and each step of a group is one contiguous block.
__kernel void read_all(__global const VECTOR *in, __global float *sums)
{
    const size_t first = get_group_id(0) * get_local_size(0) * EACH + get_local_id(0);
    VECTOR sum = 0;
#pragma unroll
    for (int step = 0; step < EACH; ++step)
        sum += in[first + step * get_local_size(0)];
    sums[get_global_id(0)] = ACROSS(sum);
}
