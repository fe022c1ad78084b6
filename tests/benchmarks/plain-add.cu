typedef unsigned long long u64;

__global__ void add(const u64 *__restrict__ a, const u64 *__restrict__ b, u64 *__restrict__ sum,
                    u64 pairs)
{
    const u64 pair = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    if (pair < pairs) {
        const ulonglong2 x = ((const ulonglong2 *)a)[pair], y = ((const ulonglong2 *)b)[pair];
        ((ulonglong2 *)sum)[pair] = make_ulonglong2(x.x + y.x, x.y + y.y);
    }
}
