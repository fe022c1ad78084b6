__global__ void square(float *values, size_t count)
{
    const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < count)
        values[i] *= values[i];
}
