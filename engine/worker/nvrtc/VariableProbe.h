#pragma once

#include "common/source/TypeProbe.h"

// PTX gives only the symbols and the sizes of variables. Their types are read from the signature of
// an extra kernel, which has parameters of those types.

namespace kwb {

/// Compiles the text after the user's program, and returns the parameters of the named kernel.
using KernelProbe =
    std::function<std::vector<Parameter>(const std::string &text, const std::string &kernel)>;

/// Gives their types to the untyped variables that the source declares outside its functions.
/// Removes those that no program can change: the const ones, whose values the compiler may have
/// copied into the code, and the tables of library headers.
void describeVariables(Signature &signature, const Outline &outline, const KernelProbe &probeKernel,
                       const TypeProbe &probeType);

} // namespace kwb
