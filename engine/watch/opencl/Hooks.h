#pragma once

#include "watch/opencl/Objects.h"

namespace kwb {

// Each of these three functions replaces some entries of the layer's dispatch table.
/// Reports failed calls, and keeps track of objects and of writes to memory. Install these first.
void hookCommonCalls(cl_icd_dispatch &table);
/// Remembers each program's source and options, and reports failed builds.
void hookPrograms(cl_icd_dispatch &table);
/// Times and checks launches.
void hookLaunches(cl_icd_dispatch &table);

/// The table with only the common hooks, through which the other hooks pass the program's calls on.
inline cl_icd_dispatch commonHooks;

/// Reports the times of the launches that have ended.
void reportEndedLaunches();
/// Frees the layer's copies if the program's own memory needs their room.
void yieldDeviceMemory();

} // namespace kwb
