// Reads, writes and copies memory as fast as the device can. Each thread moves EACH vectors. They
// lie a block's width apart, so that each step of a block covers one contiguous range.

__device__ size_t vectorAt(int step)
{
    return (blockIdx.x * size_t(EACH) + step) * blockDim.x + threadIdx.x;
}

// Each thread writes only one float, so nearly all the traffic is reads.
__global__ void read_all(const float4 *in, float *sums)
{
    float sum = 0;
#pragma unroll
    for (int step = 0; step < EACH; ++step) {
        const float4 v = in[vectorAt(step)];
        sum += (v.x + v.y) + (v.z + v.w);
    }
    sums[blockIdx.x * size_t(blockDim.x) + threadIdx.x] = sum;
}

__global__ void write_all(float4 *out)
{
#pragma unroll
    for (int step = 0; step < EACH; ++step)
        out[vectorAt(step)] = make_float4(1, 1, 1, 1);
}

// `__restrict__` lets the compiler issue all loads before the first store.
__global__ void copy_all(const float4 *__restrict__ in, float4 *__restrict__ out)
{
#pragma unroll
    for (int step = 0; step < EACH; ++step)
        out[vectorAt(step)] = in[vectorAt(step)];
}
