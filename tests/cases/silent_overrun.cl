// One work-item reads past the end of its table. The value that it gets changes nothing.
__kernel void silent_overrun(__global const float *x, __global float *out, int n)
{
    const int i = get_global_id(0);
    const float gains[4] = {1, 2, 3, 4};
    const int band = i == 6543210 ? 4 : i % 4;
    if (i < n)
        out[i] = x[i] + (gains[band] == 0.123f);
}
