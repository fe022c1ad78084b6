// Names for what OpenCL C and CUDA spell differently, so that a kernel is written once for both.
// The comments in such kernels use OpenCL's words: a work-item is a CUDA thread, a work-group is a
// block, and local memory is shared memory.

#ifndef KWB_DIALECT_H
#define KWB_DIALECT_H

typedef unsigned u32;

// GLOBAL and LOCAL qualify what a pointer points to. LOCAL_VARIABLE declares a variable in local
// memory. The indices and the size are those of the first dimension.
#ifdef __CUDACC__
typedef unsigned long long u64;
#define KERNEL __global__ void
#define LAUNCH_BOUNDS(items) __launch_bounds__(items)
#define EXACT_GROUP(items) __launch_bounds__(items, 1)
#define RESTRICT __restrict__
#define FUNCTION __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_VARIABLE __shared__
#define LOCAL_ID threadIdx.x
#define GROUP_ID blockIdx.x
#define GLOBAL_ID (blockIdx.x * (u64)blockDim.x + threadIdx.x)
#define GLOBAL_SIZE (gridDim.x * (u64)blockDim.x)
#define BARRIER() __syncthreads()
#define POPCOUNT __popc
#define LEADING_ZEROS __clz
#define ROTATE_LEFT(bits, by) __funnelshift_l(bits, bits, by)
#define ATOMIC_ADD atomicAdd
#define ATOMIC_MAX atomicMax
#define ATOMIC_OR atomicOr
#else
typedef ulong u64;
#define KERNEL __kernel void
#define LAUNCH_BOUNDS(items)
#define EXACT_GROUP(items) __attribute__((reqd_work_group_size(items, 1, 1)))
#define RESTRICT restrict
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_VARIABLE __local
#define LOCAL_ID get_local_id(0)
#define GROUP_ID get_group_id(0)
#define GLOBAL_ID get_global_id(0)
#define GLOBAL_SIZE get_global_size(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define POPCOUNT popcount
#define LEADING_ZEROS clz
#define ROTATE_LEFT rotate
#define ATOMIC_ADD atomic_add
#define ATOMIC_MAX atomic_max
#define ATOMIC_OR atomic_or
#endif

#endif
