#pragma once

#include <cupti.h>

#include <cstdint>

namespace kwb {

/// The functions of CUPTI, NVIDIA's profiling interface. It is loaded at run time, so that its
/// absence can be reported; the driver would silently drop a library that it cannot load.
struct Cupti {
    /// Throws std::runtime_error.
    Cupti();

    decltype(&cuptiSubscribe) subscribe;
    decltype(&cuptiEnableCallback) enableCallback;
    decltype(&cuptiGetCallbackState) callbackState;
    decltype(&cuptiGetCallbackName) callbackName;
    decltype(&cuptiGetResultString) resultText;
    decltype(&cuptiGetTimestamp) timestamp;
    decltype(&cuptiActivityEnable) enableActivity;
    decltype(&cuptiActivityDisable) disableActivity;
    decltype(&cuptiActivityRegisterCallbacks) registerBuffers;
    decltype(&cuptiActivityGetNextRecord) nextRecord;
    decltype(&cuptiActivityFlushAll) flush;

    /// Throws std::runtime_error unless the call succeeded.
    void require(CUptiResult result) const;
};

/// Throws std::runtime_error the first time, if CUPTI cannot be loaded.
const Cupti &cupti();

/// Has CUPTI time each kernel on the device, and passes the times to the engine. As the process
/// ends, the engine is told if the subscription was lost.
void startTiming(CUpti_SubscriberHandle subscriber);
/// Picks the cheaper of CUPTI's two ways of timing, before a launch of that many blocks.
void chooseTiming(unsigned long long stream, std::int64_t blocks);
/// Rules out the way of timing that keeps kernels from running side by side.
void keepKernelsConcurrent();
/// Passes on the times of finished kernels, if that is urgent or half a percent of the time allows
/// it. CUPTI would keep them until a buffer is full, and lose them in a crash.
void flushTimes(bool isUrgent);

} // namespace kwb
