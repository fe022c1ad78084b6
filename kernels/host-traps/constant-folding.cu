// No input is negative, so the kernel never takes the root of -1. The compiler does, when it works
// out the constant, and it does so on the host's processor.
__global__ void negative_to_nan(float *values)
{
    const size_t id = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (values[id] < 0)
        values[id] = sqrtf(-1.0f);
}
