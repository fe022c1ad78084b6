__kernel void square(__global float *values, ulong count)
{
    const size_t i = get_global_id(0);
    if (i < count)
        values[i] *= values[i];
}
