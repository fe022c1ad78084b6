#pragma once

#include "watch/core/ObservedLaunch.h"
#include "watch/core/Reporter.h"

#include <cuda.h>

// The library's own calls of the CUDA driver.

namespace kwb {

inline std::string errorNameOf(CUresult result)
{
    const char *name = "an unknown error";
    cuGetErrorName(result, &name);
    return name ? name : "an unknown error";
}

/// Throws CannotSave unless the call succeeded. `action` is a phrase such as "copy a buffer".
inline void requireCuda(CUresult result, const char *action)
{
    if (result != CUDA_SUCCESS)
        throw CannotSave(std::string("the driver could not ") + action + " (" +
                         errorNameOf(result) + ')');
}

/// The process's reporter for CUDA, or null.
inline Reporter *cudaReporter()
{
    return Reporter::instance(Api::Cuda);
}

} // namespace kwb
