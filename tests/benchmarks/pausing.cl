#define KERNEL __kernel
#define GLOBAL __global
#define ID (unsigned)get_global_id(0)
#include "pausing.h"
