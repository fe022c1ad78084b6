#define KERNEL __global__
#define GLOBAL
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#include "pausing.h"
