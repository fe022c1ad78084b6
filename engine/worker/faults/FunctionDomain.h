#pragma once

#include "worker/faults/FaultLog.h"

namespace kwb {

/// A restriction on the arguments of an OpenCL C built-in function. Outside this domain the result
/// is undefined, although it looks like an ordinary number.
struct FunctionDomain {
    bool (*excludes)(const std::array<double, 3> &arguments, bool isUnsigned) = nullptr;
    /// The same test in OpenCL C, as a format for the three arguments, the magnitude of the lowest
    /// 24-bit number of their type, and the name of a uint type with as many lanes.
    const char *deviceTest = "";
    const char *problem = ""; ///< the part of the message after the text of the call
    const char *advice = "";
    Severity severity = Severity::Error;
    Fault fault = Fault::UndefinedBehaviour;

    FaultMessage describe(const std::string &call) const
    {
        return {call + problem, advice, severity};
    }
    /// Returns null for a function that accepts all arguments.
    static const FunctionDomain *find(std::string_view function);
};

} // namespace kwb
