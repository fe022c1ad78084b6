#pragma once

#include "common/model/Diagnosis.h"

namespace kwb {

/// The kinds of fault that the checks in an OpenCL kernel's source look for.
inline std::vector<Fault> allSourceChecks()
{
    using enum Fault;
    return {Uninitialised,   OutOfBounds, Misaligned, IntegerOverflow, IntegerDivByZero,
            ShiftOutOfRange, FpUnderflow, FpOverflow, FpDivByZero,     FpInvalid};
}

} // namespace kwb
