// Lets the OpenCL kernels of cases.tsv compile as CUDA, with their lines unchanged.
#include <cuda_fp16.h>

#define __kernel __global__
#define __global
#define __local __shared__
#define uint unsigned
#define ulong unsigned long long
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
#define get_local_id(axis) threadIdx.x
#define get_group_id(axis) blockIdx.x
#define get_num_groups(axis) gridDim.x
// CUDA has no barrier without a fence, so such a barrier is left out.
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define barrier(flags) if (flags) __syncthreads()
#define atomic_inc(p) atomicAdd(p, 1)
#define atomic_xchg atomicExch
#define atomic_or atomicOr
#define clamp(x, low, high) min(max(x, low), high)
// OpenCL's float3 has the size of a float4.
#define float3 float4
#define length(v) norm3df(v.x, v.y, v.z)
#define vload3(i, p) make_float4((p)[3 * (i)], (p)[3 * (i) + 1], (p)[3 * (i) + 2], 0)
#define vload4(i, p) make_float4((p)[4 * (i)], (p)[4 * (i) + 1], (p)[4 * (i) + 2], (p)[4 * (i) + 3])
#define vstore_half(value, i, p) p[i] = __float2half(value)
