#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "worker/execution/WorkError.h"

namespace kwb {

/// The error by name, with its meaning and a next step.
WorkError explain(cl_int code, std::string_view call);

/// Runs `action`, and turns what the C++ bindings throw into a WorkError.
template <class Action>
auto guarded(Action &&action)
{
    try {
        return action();
    } catch (const cl::Error &error) {
        throw explain(error.err(), error.what());
    }
}

} // namespace kwb
