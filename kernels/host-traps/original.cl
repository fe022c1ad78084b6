// The compiler of one CPU driver divided by zero on this kernel, and not without the sine.
__kernel void wave(__global const float4 *vectors, __global float *out)
{
    const size_t id = get_global_id(0);
    out[id] = sin((float)id / (float)get_global_size(0)) * length(vectors[id]) + 17;
}
