#pragma once

#include "watch/core/ObservedLaunch.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <memory>

// The layer's own calls of OpenCL. They go straight to the next layer or the driver.

namespace kwb {

inline const cl_icd_dispatch *driver = nullptr;

/// Throws CannotSave unless the call succeeded. `action` is a phrase such as "copy a buffer".
inline void requireCl(cl_int code, const char *action)
{
    if (code != CL_SUCCESS)
        throw CannotSave(std::string("the driver could not ") + action + " (OpenCL error " +
                         std::to_string(code) + ')');
}

/// Asks one of the clGet*Info functions for a value of fixed size. A failure gives zero.
template <class T, class Query, class... Arguments>
T queried(Query query, Arguments... arguments)
{
    std::array<T, 1> value{};
    query(arguments..., sizeof value, value.data(), nullptr);
    return value[0];
}

/// Asks one of the clGet*Info functions for a list. A failure gives an empty list.
template <class T, class Query, class... Arguments>
std::vector<T> queriedList(Query query, Arguments... arguments)
{
    std::size_t bytes = 0;
    query(arguments..., 0, nullptr, &bytes);
    std::vector<T> values(bytes / sizeof(std::array<T, 1>));
    query(arguments..., bytes, values.data(), nullptr);
    return values;
}

template <class Query, class... Arguments>
std::string queriedText(Query query, Arguments... arguments)
{
    std::vector<char> text = queriedList<char>(query, arguments...);
    text.push_back('\0');
    return text.data();
}

inline cl_int statusOf(cl_event event)
{
    cl_int status = CL_COMPLETE;
    const cl_int code = driver->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                               sizeof status, &status, nullptr);
    return code == CL_SUCCESS ? status : code;
}

/// One of an event's times in nanoseconds, by the device's clock. A failure gives zero.
inline std::int64_t timeOf(cl_event event, cl_profiling_info name)
{
    return queried<std::int64_t>(driver->clGetEventProfilingInfo, event, name);
}

/// Lets a std::unique_ptr release a handle with a function of the dispatch table.
template <auto Release>
struct ClReleaser {
    template <class Handle>
    void operator()(Handle handle) const
    {
        (driver->*Release)(handle);
    }
};

using OwnedEvent = std::unique_ptr<_cl_event, ClReleaser<&cl_icd_dispatch::clReleaseEvent>>;
using OwnedMemory = std::unique_ptr<_cl_mem, ClReleaser<&cl_icd_dispatch::clReleaseMemObject>>;
using OwnedKernel = std::unique_ptr<_cl_kernel, ClReleaser<&cl_icd_dispatch::clReleaseKernel>>;
using OwnedProgram = std::unique_ptr<_cl_program, ClReleaser<&cl_icd_dispatch::clReleaseProgram>>;
using OwnedQueue =
    std::unique_ptr<_cl_command_queue, ClReleaser<&cl_icd_dispatch::clReleaseCommandQueue>>;

/// Takes a reference of its own to an event.
inline OwnedEvent retained(cl_event event)
{
    driver->clRetainEvent(event);
    return OwnedEvent(event);
}

/// The queue for a command, and the events that the command waits for.
struct QueuePlace {
    cl_command_queue queue = nullptr;
    std::span<const cl_event> after;

    cl_uint waitCount() const { return static_cast<cl_uint>(after.size()); }
    const cl_event *waitList() const { return after.empty() ? nullptr : after.data(); }
};

} // namespace kwb
