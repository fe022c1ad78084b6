// Loops that do as little as possible in each turn, and so show the most of what pausing costs.

KERNEL void counted(GLOBAL float *out, int n)
{
    float x = ID;
    for (int i = 0; i < n; ++i)
        x = x * 0.999f + 0.5f;
    out[ID] = x;
}

KERNEL void integer(GLOBAL unsigned *out, int n)
{
    unsigned x = ID;
    for (int i = 0; i < n; ++i)
        x = x * x + i;
    out[ID] = x;
}

KERNEL void uncounted(GLOBAL unsigned *out, int n)
{
    const float c = -0.1f + ID * 1e-7f;
    float x = 0, y = 0;
    int turns = 0;
    for (; x * x + y * y < 4 && turns < n / 4; ++turns) {
        const float next = x * x - y * y + c;
        y = 2 * x * y + c;
        x = next;
    }
    out[ID] = turns + (unsigned)(x * x * 1e6f);
}
