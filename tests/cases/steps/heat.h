// One explicit step of the heat equation on an n x n plate whose edge is held at 0. The scheme is
// stable only if r = diffusivity * dt / dx^2 is at most 1/4.
#ifdef __CUDACC__
#define KERNEL __global__ void
#define GLOBAL
#define COLUMN (blockIdx.x * blockDim.x + threadIdx.x)
#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#else
#define KERNEL __kernel void
#define GLOBAL __global
#define COLUMN get_global_id(0)
#define ROW get_global_id(1)
#endif

KERNEL heat(GLOBAL const float *old, GLOBAL float *next, float r, int n)
{
    const int x = COLUMN;
    const int y = ROW;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) {
        if (x < n && y < n)
            next[y * n + x] = 0;
        return;
    }
    const int i = y * n + x;
    next[i] = old[i] + r * (old[i - 1] + old[i + 1] + old[i - n] + old[i + n] - 4 * old[i]);
}
