// Kernels for the other kinds of loss, and sound ones that look like them. They are marked as in
// forms.h. Each runs n work-items in groups of 64, unless a comment "with OPTIONS" says otherwise.
// A comment "on cuda" leaves a kernel to that API.

#include "../../../kernels/dialect.h"

// with --groups n/2048 --local 256
KERNEL one_long_group(GLOBAL const float *in, GLOBAL float *out)
{
    const u32 turns = GROUP_ID == 3 ? 40000 : 10;
    float x = in[GLOBAL_ID];
    for (u32 turn = 0; turn < turns; ++turn) x = x * 0.5f + 1; // loses imbalance
    out[GLOBAL_ID] = x;
}

KERNEL long_private_array(GLOBAL const u32 *in, GLOBAL u32 *out)
{
    u32 table[512];
    const u32 key = in[GLOBAL_ID];
    for (u32 i = 0; i < 16; ++i)
        table[(key + 32 * i) % 512] = i; // loses spills
    out[GLOBAL_ID] = table[(key + 32 * (key % 16)) % 512];
}

KERNEL stray_double(GLOBAL const float *in, GLOBAL float *out)
{
    float x = in[GLOBAL_ID];
    for (u32 turn = 0; turn < 16; ++turn)
        x = x * 0.3 + 0.1; // loses double-precision
    out[GLOBAL_ID] = x;
}

KERNEL meant_double(GLOBAL const double *in, GLOBAL double *out)
{
    double x = in[GLOBAL_ID];
    for (u32 turn = 0; turn < 16; ++turn)
        x = x * 0.3 + 0.1;
    out[GLOBAL_ID] = x;
}

// with --local 4
KERNEL tiny_groups(GLOBAL const float *in, GLOBAL float *out)
{
    out[GLOBAL_ID] = in[GLOBAL_ID] * 2 + 1; // loses low-occupancy
}

KERNEL first_item_adds_up(GLOBAL const float *in, GLOBAL float *out)
{
    LOCAL_VARIABLE float part[64];
    part[LOCAL_ID] = in[GLOBAL_ID];
    BARRIER();
    if (LOCAL_ID != 0)
        return;
    float sum = 0;
    for (u32 i = 0; i < 64; ++i) sum += part[i]; // loses divergence
    out[GROUP_ID] = sum;
}

KERNEL small_tree(GLOBAL const u32 *in, GLOBAL u32 *total)
{
    LOCAL_VARIABLE u32 part[64];
    part[LOCAL_ID] = in[GLOBAL_ID];
    for (u32 gap = 32; gap > 0; gap /= 2) {
        BARRIER();
        if (LOCAL_ID < gap)
            part[LOCAL_ID] += part[LOCAL_ID + gap];
    }
    if (LOCAL_ID == 0)
        ATOMIC_ADD(total, part[0]);
}

KERNEL one_counter(GLOBAL const u32 *in, GLOBAL u32 *total)
{
    const u32 value = in[GLOBAL_ID];
    ATOMIC_ADD(total, value); // loses atomic-contention
}

// on cuda, with --global n/16 --local 1024 --arg in=n
KERNEL LAUNCH_BOUNDS(1024) too_many_values(GLOBAL const float *in, GLOBAL float *out)
{
    float values[128];
#pragma unroll
    for (u32 i = 0; i < 128; ++i)
        values[i] = in[(GLOBAL_ID + 32 * i) % 65536];
#pragma unroll 1
    for (u32 turn = 0; turn < 50; ++turn) {
#pragma unroll
        for (u32 i = 0; i < 128; ++i)
            values[i] = values[i] * values[(i + 37) % 128] * 0.5f; // loses spills
    }
    out[GLOBAL_ID] = values[0];
}

// with --local 32
KERNEL large_tile(GLOBAL const float *in, GLOBAL float *out)
{
    LOCAL_VARIABLE float tile[12000];
    tile[LOCAL_ID] = in[GLOBAL_ID];
    BARRIER();
    float sum = 0;
    for (u32 i = 0; i < 32; ++i) sum += tile[i] * i; // loses low-occupancy
    out[GLOBAL_ID] = sum;
}

// with --arg in=2*n
KERNEL interleaved_pairs(GLOBAL const float *in, GLOBAL float *out)
{
    const float real = in[2 * GLOBAL_ID];
    out[GLOBAL_ID] = real * in[2 * GLOBAL_ID + 1];
}

// with --arg in=n+2
KERNEL shifted_stencil(GLOBAL const float *in, GLOBAL float *out)
{
    out[GLOBAL_ID] = in[GLOBAL_ID] + in[GLOBAL_ID + 1] + in[GLOBAL_ID + 2];
}
