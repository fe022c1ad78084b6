#pragma once

#include <cupti.h>

namespace kwb {

/// The functions of CUPTI, NVIDIA's profiling interface. It is loaded at run time, so that its
/// absence can be reported; the driver would silently drop a library that it cannot load.
struct Cupti {
    /// Throws std::runtime_error.
    Cupti();

    decltype(&cuptiSubscribe) subscribe;
    decltype(&cuptiEnableCallback) enableCallback;
    decltype(&cuptiGetCallbackName) callbackName;
    decltype(&cuptiGetResultString) resultText;
    decltype(&cuptiGetTimestamp) timestamp;
    decltype(&cuptiActivityEnable) enableActivity;
    decltype(&cuptiActivityRegisterCallbacks) registerBuffers;
    decltype(&cuptiActivityGetNextRecord) nextRecord;
    decltype(&cuptiActivityFlushAll) flush;
    decltype(&cuptiActivityFlushPeriod) setFlushPeriod;

    /// Throws std::runtime_error unless the call succeeded.
    void require(CUptiResult result) const;
};

/// Throws std::runtime_error the first time, if CUPTI cannot be loaded.
const Cupti &cupti();

/// Has CUPTI time each kernel on the device, and passes the times to the engine.
void startTiming();
/// Passes on the times that CUPTI still holds.
void flushTimes();

} // namespace kwb
