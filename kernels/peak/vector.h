// REAL is float or double, VECTOR is the OpenCL type of LANES such numbers, and SUM_OF_LANES adds
// up the numbers of such a vector.
#ifdef IN_DOUBLE
#define REAL double
#else
#define REAL float
#endif

#if LANES == 16
#define VECTOR float16
#define SUM_OF_LANES(v) dot(v.lo.lo + v.lo.hi + v.hi.lo + v.hi.hi, (float4)1)
#elif LANES == 8
#define VECTOR double8
#define SUM_OF_LANES(v) dot(v.lo + v.hi, (double4)1)
#elif LANES == 4
#define VECTOR float4
#define SUM_OF_LANES(v) dot(v, (float4)1)
#else
#define VECTOR REAL
#define SUM_OF_LANES(v) (v)
#endif
