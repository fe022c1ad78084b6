// The compiler of one CPU driver divided by zero on this kernel's OpenCL form.
__global__ void wave(const float4 *vectors, float *out)
{
    const size_t id = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    const float4 v = vectors[id];
    const float globalSize = float(gridDim.x) * blockDim.x;
    out[id] = sinf(id / globalSize) * norm4df(v.x, v.y, v.z, v.w) + 17;
}
