#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#define KERNEL __global__ void
#define ID int(blockIdx.x * blockDim.x + threadIdx.x)
#define ITEM int(threadIdx.x)
#define LANE int(threadIdx.x % 32)

KERNEL bad_masks(const float *x, float *out)
{
    float v = x[ID];
    int all = __ballot_sync(0xffff, v > 0.5f); // finds warp-mask
    v += __shfl_xor_sync(~0u, v, 1, 12); // finds warp-mask
    out[ID] = v + all;
}

__device__ float warp_total(float v)
{
    for (int step = 16; step > 0; step /= 2)
        v += __shfl_down_sync(~0u, v, step); // finds warp-mask
    return v;
}
KERNEL exited_lanes(const float *x, float *out, int n)
{
    if (ID >= n)
        return;
    float total = warp_total(x[ID]);
    if (LANE == 0)
        out[ID] = total;
}

__device__ float largest_of_eight(unsigned mask, float v)
{
    for (int step = 4; step > 0; step /= 2) {
        float other = __shfl_down_sync(mask, v, step);
        if (other > v)
            v = other;
    }
    return v;
}
KERNEL sound_masks(const float *x, float *out, int n) // with --arg x=256
{
    unsigned eight = __ballot_sync(~0u, LANE < 8), inside = __ballot_sync(~0u, ID < n);
    float v = x[ID], total = v;
    if (LANE < 8) {
        for (int step = 4; step > 0; step /= 2)
            total += __shfl_down_sync(eight, total, step);
        total += largest_of_eight(eight, v);
    }
    if (ID >= n)
        return;
    float next = __shfl_down_sync(inside, v, 1), first = __shfl_sync(inside, v, 0);
    out[ID] = (LANE == 0 ? total : first) + (ID + 1 < n ? next : 0);
}

KERNEL misaligned_accesses(unsigned char *bytes, float *out) // with --arg bytes=4096
{
    __shared__ __align__(16) float tile[128];
    tile[ITEM] = tile[ITEM + 64] = 1;
    __syncthreads();
    float all = *(unsigned *)(bytes + ID); // finds misaligned
    float2 pair = *(float2 *)(tile + ITEM); // finds misaligned
    *(unsigned short *)(bytes + 2049 + 2 * ID) = 1; // finds misaligned
    out[ID] = all + pair.x + pair.y;
}

__constant__ int table[64];
KERNEL wrong_spaces(int *out)
{
    int own[2] = {0, 0};
    *(volatile int *)(table + ITEM) = 1; // finds undefined-behaviour
    atomicAdd(own + ITEM % 2, 1); // finds undefined-behaviour
    out[ID] = own[0];
}

KERNEL shifts(const unsigned *x, unsigned long long *out) // with --arg x=256:random
{
    unsigned v = x[ID] | 1, bits = ID % 33, by = ID % 32;
    unsigned long long all = 1 << ID % 64; // finds shift-out-of-range
    all ^= v & ((1u << bits) - 1); // finds shift-out-of-range
    all ^= v << 32 | 1; // finds shift-out-of-range
    all ^= v >> by | v << -by; // finds shift-out-of-range
    all ^= 1ull << (bits + 32); // finds shift-out-of-range
    out[ID] = all;
}

KERNEL sound_shifts(const unsigned *x, unsigned long long *out) // with --arg x=256:random
{
    unsigned v = x[ID] | 1, bits = ID % 33, by = ID % 32, wide = v << bits;
    unsigned all = (v << by | v >> (32 - by)) ^ (bits < 32 ? wide : 0) ^ (bits < 32) * (v << bits);
    all ^= (bits == 32 ? ~0u : (1u << bits) - 1) ^ (v & 0) >> (bits + 8) ^ v << (ID & 31);
    asm("shl.b32 %0, %0, %1;" : "+r"(all) : "r"(bits));
    out[ID] = all | (unsigned long long)v << 32 | 1ull << (by + 32);
}

KERNEL stalled_sums(const float *x, float *out)
{
    float time = 1e6f, count = 16777216, energy = 0, left = 3e8f;
    float2 place = {1, 4e7f};
    double far = 1e17;
    out[ID] = 1e9f;
    for (int k = 0; k < 100; ++k) {
        float v = x[(ID + k) % 250];
        time += 0.01; // finds fp-absorption
        count = k % 4 ? count + 1 : count; // finds fp-absorption
        energy += k == 0 ? 1e9f : v * v * 10; // finds fp-absorption
        left = left - v; // finds fp-absorption
        place.y += 0.5f * v; // finds fp-absorption
        far += v; // finds fp-absorption
        out[ID] += 10 * v; // finds fp-absorption
    }
    out[ID] += time + count + energy + left + place.x + place.y + far;
}

KERNEL sound_sums(const float *x, float *out)
{
    float v = x[ID] + 0.5f, term = 1, series = 1, zeta = 0, root = 1, mean = 0, few = 1;
    float kahan = 2e7f, owed = 0, fast = 2e7f, error = 0, weights = 0, time = 0;
    for (int k = 1; k < 200; ++k) {
        term *= k < 25 ? v / k : 1;
        series += term;
        zeta += x[k] / ((float)k * k * k * k);
        root -= 0.3f * (root * root - v) / root;
        mean += 0.2f * (v - mean);
        few += k % 10 < 3 ? 1e-9f : v;
        float next = x[k] - owed, total = kahan + next;
        owed = (total - kahan) - next;
        kahan = total;
        float old = fast;
        fast += x[k];
        error += x[k] - (fast - old);
        weights += expf(k == 1 ? 0 : x[k] - 20);
        time = 1e6f + k * 0.001f;
    }
    out[ID] = series + zeta + root + mean + few + kahan + fast + error + weights + time;
}

KERNEL ends_of_rows(const float *x, float *out, int width) // with --arg width=25 --arg x=250 --arg out=250
{
    int row = ID / 6, column = ID % 6 * 4;
    for (int k = column; k < column + 4 && row < 10; ++k)
        out[row * width + k] = x[row * width + k]; // finds unwritten-output
}

KERNEL in_library_code(const float *x, __half *out, int n) // with --arg x=250 --arg out=250
{
    __half lowest = __float2half(-1e9f), large = __float2half(300);
    if (ID >= n)
        return;
    float next = __ldcs(x + ID + 1); // finds out-of-bounds
    __half square = large * __float2half(300 + x[ID]); // finds fp-overflow
    out[ID] = __hmax(lowest, __hmin(square, large));
    out[ID + (ID == n - 1)] = next; // finds out-of-bounds
}

KERNEL one_late_race(const float *x, float *out) // with --global 640 --arg x=640 --arg out=640
{
    __shared__ float tile[64];
    tile[ITEM] = x[ID];
    __syncthreads();
    if (ID == 400)
        tile[3] = -1;
    out[ID] = tile[63 - ITEM]; // finds race
}

KERNEL neighbouring_bytes(unsigned char *out, int *total) // with --arg total=1:zero
{
    __shared__ unsigned char flags[64];
    flags[ITEM] = ITEM;
    __syncthreads();
    out[ID] = flags[63 - ITEM];
    atomicAdd(total, 1);
}

KERNEL one_array_twice(const float *x, float *out) // with --arg x=256 --arg out=256
{
    const float *either = ID < 300 ? out : x;
    out[ID] = x[ID] + 1;
    if (ID == 200)
        out[ID] += either[5]; // finds race
}

KERNEL copies_ahead(const float *x, float *out) // with --global 256 --arg x=256 --arg out=256
{
    __shared__ float tile[64];
    __pipeline_memcpy_async(tile + ITEM, x + ID + 1, 4); // finds out-of-bounds
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[ID] = tile[ITEM] > 0;
}

KERNEL short_quotients(const float *x, __half *out) // with --global 256 --arg x=256 --arg out=256
{
    const __half zero = __float2half(x[ID] > 2), one = __float2half(1);
    __half least = __hmin(one, zero / zero); // finds fp-invalid
    least = __hmin(least, __hdiv(one, zero)); // finds fp-div-by-zero
    least = __hmin(least, hsqrt(zero - one)); // finds fp-invalid
    least = __hmin(least, hrsqrt(zero)); // finds fp-div-by-zero
    least = __hmin(least, hrcp(zero)); // finds fp-div-by-zero
    least = __hmin(least, hlog(zero - one)); // finds fp-invalid
    const __half2 pair = __half2(one, one) / __half2(one, zero); // finds fp-div-by-zero
    out[ID] = __hmin(least, __high2half(pair));
}

KERNEL short_sigmoid(const float *x, __half *out) // with --global 256 --arg x=256 --arg out=256
{
    const __half one = __float2half(1), v = __float2half(60 * x[ID] - 30);
    const __half sigmoid = one / (one + hexp(-v));
    out[ID] = hsqrt(sigmoid) * hrsqrt(v * v + one) + hlog(one + sigmoid) + hrcp(one + hexp(v));
}
