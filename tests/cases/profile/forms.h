// Naive and mended forms of three kernels, for OpenCL and CUDA. A comment "loses KIND" marks each
// line on which a profile must have a note, and it must have no others.

#include "../../../kernels/dialect.h"

#define TILE 32
#define GROUP 256
#define BINS 256

// Each group of the transposes takes a tile, in strips of GROUP / TILE rows.
#define FOR_EACH_ROW(row) for (u32 row = LOCAL_ID / TILE; row < TILE; row += GROUP / TILE)

KERNEL transpose_naive(GLOBAL const float *in, GLOBAL float *out, u32 side)
{
    const u32 left = GROUP_ID % (side / TILE) * TILE, top = GROUP_ID / (side / TILE) * TILE;
    const u32 column = LOCAL_ID % TILE;
    FOR_EACH_ROW(row) {
        const float value = in[(top + row) * side + left + column];
        out[(left + column) * side + top + row] = value; // loses uncoalesced
    }
}

KERNEL transpose_tiled(GLOBAL const float *in, GLOBAL float *out, u32 side)
{
    LOCAL_VARIABLE float tile[TILE][TILE];
    const u32 left = GROUP_ID % (side / TILE) * TILE, top = GROUP_ID / (side / TILE) * TILE;
    const u32 column = LOCAL_ID % TILE;
    FOR_EACH_ROW(row)
        tile[row][column] = in[(top + row) * side + left + column];
    BARRIER();
    FOR_EACH_ROW(row)
        out[(left + row) * side + top + column] = tile[column][row]; // loses bank-conflicts
}

KERNEL transpose_mended(GLOBAL const float *in, GLOBAL float *out, u32 side)
{
    LOCAL_VARIABLE float tile[TILE][TILE + 1];
    const u32 left = GROUP_ID % (side / TILE) * TILE, top = GROUP_ID / (side / TILE) * TILE;
    const u32 column = LOCAL_ID % TILE;
    FOR_EACH_ROW(row)
        tile[row][column] = in[(top + row) * side + left + column];
    BARRIER();
    FOR_EACH_ROW(row)
        out[(left + row) * side + top + column] = tile[column][row];
}

KERNEL reduction_naive(GLOBAL const float *in, GLOBAL float *sums)
{
    LOCAL_VARIABLE float part[GROUP];
    const u32 item = LOCAL_ID;
    part[item] = in[GLOBAL_ID];
    for (u32 gap = 1; gap < GROUP; gap *= 2) {
        BARRIER();
        if (item % (2 * gap) == 0)
            part[item] += part[item + gap]; // loses divergence
    }
    if (item == 0)
        sums[GROUP_ID] = part[0];
}

KERNEL reduction_strided(GLOBAL const float *in, GLOBAL float *sums)
{
    LOCAL_VARIABLE float part[GROUP];
    const u32 item = LOCAL_ID;
    part[item] = in[GLOBAL_ID];
    for (u32 gap = 1; gap < GROUP; gap *= 2) {
        BARRIER();
        const u32 index = 2 * gap * item;
        if (index < GROUP)
            part[index] += part[index + gap]; // loses bank-conflicts
    }
    if (item == 0)
        sums[GROUP_ID] = part[0];
}

KERNEL reduction_mended(GLOBAL const float *in, GLOBAL float *sums)
{
    LOCAL_VARIABLE float part[GROUP];
    const u32 item = LOCAL_ID;
    part[item] = in[GLOBAL_ID];
    for (u32 gap = GROUP / 2; gap > 0; gap /= 2) {
        BARRIER();
        if (item < gap)
            part[item] += part[item + gap];
    }
    if (item == 0)
        sums[GROUP_ID] = part[0];
}

KERNEL histogram_naive(GLOBAL const u32 *values, GLOBAL u32 *bins, u32 count)
{
    for (u32 i = GLOBAL_ID; i < count; i += GLOBAL_SIZE)
        ATOMIC_ADD(&bins[values[i] % BINS], 1U); // loses atomic-contention
}

KERNEL histogram_mended(GLOBAL const u32 *values, GLOBAL u32 *bins, u32 count)
{
    LOCAL_VARIABLE u32 own[BINS];
    own[LOCAL_ID] = 0;
    BARRIER();
    for (u32 i = GLOBAL_ID; i < count; i += GLOBAL_SIZE)
        ATOMIC_ADD(&own[values[i] % BINS], 1U);
    BARRIER();
    ATOMIC_ADD(&bins[LOCAL_ID], own[LOCAL_ID]);
}
