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

/// Set while a thread runs the library's code, whose calls of the driver CUPTI reports too.
inline thread_local bool isInLibrary = false;

/// While any thread records a CUDA graph, other threads may wait for the device only in this mode.
class RelaxedCaptureMode
{
public:
    RelaxedCaptureMode() { cuThreadExchangeStreamCaptureMode(&m_mode); }
    ~RelaxedCaptureMode() { cuThreadExchangeStreamCaptureMode(&m_mode); }
    RelaxedCaptureMode(const RelaxedCaptureMode &) = delete;
    RelaxedCaptureMode &operator=(const RelaxedCaptureMode &) = delete;

private:
    CUstreamCaptureMode m_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Whether the error is a kernel's fault, after which the context cannot be used any more.
inline bool isKernelFault(CUresult result)
{
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

/// The process's reporter for CUDA, or null.
inline Reporter *cudaReporter()
{
    return Reporter::instance(Api::Cuda);
}

/// Tells the engine that something was not seen or not checked.
inline void reportMissed(std::string what, std::string kernel = {})
{
    if (Reporter *reporter = cudaReporter())
        reporter->send(event::Missed{std::move(what), std::move(kernel)});
}

} // namespace kwb
