#define ID (int)get_global_id(0)
#define ITEM (int)get_local_id(0)

typedef struct { __global const float *data; int count; } View;
typedef struct { float low, high; int tag[2]; } Span;
typedef union { float4 lanes; uint bits[4]; } Punned;

__constant int weights[3] = {1, 2, 1};

float at(View view, int i) { return view.data[i]; } // finds out-of-bounds
void put(__local float *row, int i, float value) { row[i] = value; } // finds out-of-bounds
void clear(float *items, int count) { while (count--) *items++ = 0; } // finds out-of-bounds

// Each stray access lands in memory that is valid, but is not what its pointer came from.
__kernel void origins(__global const float *x, __global const float *y, __global float *out, __local float *scratch) // with --arg x=256 --arg y=4096 --arg out=256 --arg scratch=local(64)
{
    __local float rows[2][32], after[64];
    float few[4], more[4] = {1, 2, 3, x[0]};
    after[ITEM] = scratch[ITEM] = 1;
    put(rows[0], ITEM + (ITEM == 63), 2);
    clear(few, 4 + (ID == 9));
    barrier(CLK_LOCAL_MEM_FENCE);
    const View views[2] = {{x, 256}, {y, 4096}};
    __global const float *either = ID % 2 ? x : y;
    float all = at(views[ID % 2], ID + 200) + few[ID % 4] + more[ID % 4] + after[0];
    all += either[300]; // finds out-of-bounds
    all += rows[ITEM % 2][ITEM % 33 - ITEM % 2]; // finds out-of-bounds
    all += x[y - x]; // finds out-of-bounds
    all += scratch[ITEM + 1]; // finds out-of-bounds
    all += weights[ID % 4]; // finds out-of-bounds
    all += *(__global const float *)((ulong)x + 4 * ID + 64); // finds out-of-bounds
    all += vload4(ID / 4, x + 17).w; // finds out-of-bounds
    for (int i = 0; x[i] >= 0; ++i) // finds out-of-bounds
        all += 1;
    out[ID] = all;
}

Span span_of(float a, float b)
{
    Span span;
    span.low = a / b; // finds fp-div-by-zero
    span.high = log(b - b);
    return span;
}

// A bad value counts only if it is used, however it travels.
__kernel void travels(__global const float *x, __global float *out, __global int *counts) // with --arg x=256 --arg out=256 --arg counts=256
{
    __local Span spans[64];
    __local int bins[4];
    __local float copied[64];
    if (ITEM < 3)
        bins[ITEM] = 0;
    spans[ITEM] = span_of(x[ID] + 1, ID % 5);
    event_t done = async_work_group_copy(copied, x, 63, 0);
    wait_group_events(1, &done);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[ITEM % 4]); // finds uninitialised
    barrier(CLK_LOCAL_MEM_FENCE);
    const Span other = spans[63 - ITEM];
    float4 lanes = (float4)(sqrt(-x[ID] - 1), 1, 2, 3);
    lanes.z = exp(x[ID] + 100); // finds fp-overflow
    long wide = LONG_MAX - 100 + ID; // finds integer-overflow
    counts[ID] = bins[ITEM % 4] + wide % 7;
    counts[ID] ^= other.tag[1]; // finds uninitialised
    out[ID] = other.low + lanes.yz.y;
    out[ID] += copied[ITEM]; // finds uninitialised
    const int own = own ^ 1; // finds uninitialised
    for (int sum, k = 0; k < 2; ++k)
        counts[ID] ^= own ^ sum; // finds uninitialised
    const float pole = log(x[ID] * 0); // finds fp-div-by-zero
    out[ID] += shuffle2(lanes, (float4)(0, 0, pole, 0), (uint2)(0, 6)).y > 0;
}

float2 turned(float2 v, float angle)
{
    float cosine, sine = sincos(angle, &cosine);
    return (float2)(v.x * cosine - v.y * sine, v.x * sine + v.y * cosine);
}

// With checks, this is too large to be inlined twice.
inline float weighed(__local const float *tile, int at)
{
    float sum = 0;
    for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j)
            sum += (weights[i] * weights[j]) * tile[(at + 8 * i + j) % 64];
    return sum;
}

int sum_of(const int *begin, const int *end);

__kernel void sound_idioms(__global const float *x, __global float *out, __global int *counts) // with --arg x=1024 --arg out=1024 --arg counts=256
{
    __local float tile[64];
    int items[6], *cursor = items, i = 0, unused;
    do
        *cursor++ = ID + i;
    while (++i < 6);
    Punned punned = {(float4)(x[ID])};
    punned.bits[1] ^= 1u << 31;
    Span span = {.high = x[ID], .tag = {ID, 2}}, copy = span;
    __global const float *from = x - 1, *none = NULL;
    vstore2(turned(punned.lanes.lo, copy.high), 0, &span.low);
    tile[ITEM] = from[ID + 1] * span.low + (none ? *none : FLT_MIN);
    barrier(CLK_LOCAL_MEM_FENCE);
    switch (ID % 3) {
    case 0:
        i = sum_of(items, cursor);
        break;
    default:
        for (int k = 0, m = 5;; ++k, --m)
            if (k > m || (i += items[k] * items[m]) < 0)
                goto done;
    }
done:
    (void)unused;
    i += ({ const uchar2 pair = (uchar2)(ID) & (uchar2)(i); pair.y; });
    counts[ID] = i + ((Span){1, 2, {i, 4}}).tag[0] + (uchar)(ID * 3) + (short)-ID / (ID % 2 ? -1 : 3);
    float3 normal = normalize((float3)(span.low, span.high, 1));
    normal.xy *= weighed(tile, ITEM) / (weighed(tile, 0) + 99);
    vstore4((float4)(normal, isnan(NAN) ? tile[63 - ITEM] : 0), ID, out);
}

int sum_of(const int *begin, const int *end)
{
    int sum = 0;
    for (; begin != end; sum += *begin++)
        ;
    return sum;
}
