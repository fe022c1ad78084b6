// The vector of LANES floats, and the sum of its lanes.
#if LANES == 16
#define VECTOR float16
#define ACROSS(v) dot(v.lo.lo + v.lo.hi + v.hi.lo + v.hi.hi, (float4)1)
#elif LANES == 4
#define VECTOR float4
#define ACROSS(v) dot(v, (float4)1)
#else
#define VECTOR float
#define ACROSS(v) (v)
#endif
