#include <cstdio>
#include <cstdlib>
#include <utility>

// The CUDA twin of Simulation.cpp. It takes only the number of the fault.

__constant__ float increment;

struct Field {
    int size;
    float *values;
};

__global__ void advance(const float *in, Field out, int *best, int fault)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = in[i] + increment;
    if (fault == 1 && i == 77)
        value = sqrtf(-value);
    if (fault == 2)
        out.values[i + (1L << 36)] = value;
    for (const long start = clock64(); fault == 3 && i == 77 && clock64() - start < 6000000000L;)
        value += 0;
    if (fault == 4 && i == 77)
        value = __int_as_float(0xff800000);
    if (fault == 5 && i == 77)
        value = expf(value * 100);
    if (i < 64)
        best[i] = i % 2 ? 0x7fffffff : 0x7f800000;
    out.values[i] = value;
}

int main(int, char **argv)
{
    const int size = 4096;
    float *in, *out, first = 1;
    int *best;
    cudaMalloc(&in, size * sizeof *in);
    cudaMalloc(&out, size * sizeof *out);
    cudaMalloc(&best, 64 * sizeof *best);
    cudaMemset(in, 0, size * sizeof *in);
    cudaMemcpyToSymbol(increment, &first, sizeof first);
    for (int step = 1; step <= 50; ++step) {
        advance<<<size / 64, 64>>>(in, {size, out}, best, step == 41 ? atoi(argv[1]) : 0);
        std::swap(in, out);
    }
    cudaMemcpy(&first, in, sizeof first, cudaMemcpyDeviceToHost);
    printf("first value %g\n", first);
    return 3;
}
