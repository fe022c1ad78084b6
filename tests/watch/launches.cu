#include "TimeLaunches.h"

#include <cstdlib>

// The CUDA twin of Launches.cpp.

__global__ void relax(const float *in, float *out, int rounds)
{
    const int id = blockIdx.x * blockDim.x + threadIdx.x;
    float value = in[id] * 0.5f + 1;
    for (int i = 1; i < rounds; ++i)
        value = value * 0.5f + 1;
    out[id] = value;
}

int main(int, char **argv)
{
    const long size = atol(argv[2]);
    const int rounds = atoi(argv[3]);
    float *in, *out;
    cudaMalloc(&in, size * sizeof *in);
    cudaMalloc(&out, size * sizeof *out);
    cudaMemset(in, 0, size * sizeof *in);
    const auto launch = [&] {
        relax<<<size / 256, 256>>>(in, out, rounds);
        std::swap(in, out);
    };
    timeLaunches(atol(argv[1]), launch, cudaDeviceSynchronize);
}
