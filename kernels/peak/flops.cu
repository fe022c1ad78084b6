// CHAINS independent multiply-adds hide each other's latency. Each settles at 2, so the values stay
// ordinary however long it runs.
__global__ void multiply_add(float *sums, float half_of_one, float one)
{
    float chain[CHAINS];
#pragma unroll
    for (int i = 0; i < CHAINS; ++i)
        chain[i] = threadIdx.x + i;
#pragma unroll 64
    for (int step = 0; step < STEPS; ++step) {
#pragma unroll
        for (int i = 0; i < CHAINS; ++i)
            chain[i] = chain[i] * half_of_one + one;
    }
    float sum = 0;
#pragma unroll
    for (int i = 0; i < CHAINS; ++i)
        sum += chain[i];
    sums[blockIdx.x * size_t(blockDim.x) + threadIdx.x] = sum;
}
