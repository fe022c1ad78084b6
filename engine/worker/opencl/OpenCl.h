#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 300 // declares the later functions, for drivers that have them
#include <CL/opencl.hpp>

#include "worker/execution/WorkError.h"

namespace kwb {

/// What the driver was asked to do when it gave an error. Some codes, such as CL_OUT_OF_RESOURCES,
/// mean something different in each activity. Only an error while Running can be the kernel's
/// fault.
enum class Activity { Preparing, Building, Allocating, Running };

/// Turns an OpenCL error code into a message with the code's name, its meaning and a next step.
WorkError explain(cl_int code, std::string_view call, Activity activity);

/// The driver's handle for a device that OpenClBackend::devices() listed.
cl::Device openClHandle(const Device &device);

/// Runs `action`, and turns an exception from the OpenCL C++ bindings into a WorkError.
template <class Action>
auto guarded(Action &&action, Activity activity = Activity::Preparing)
{
    try {
        return action();
    } catch (const cl::Error &error) {
        throw explain(error.err(), error.what(), activity);
    }
}

} // namespace kwb
