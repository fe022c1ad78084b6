__kernel void add(__global const ulong *restrict a, __global const ulong *restrict b,
                  __global ulong *restrict sum, ulong pairs)
{
    const size_t pair = get_global_id(0);
    if (pair < pairs)
        ((__global ulong2 *)sum)[pair] =
            ((__global const ulong2 *)a)[pair] + ((__global const ulong2 *)b)[pair];
}
