#pragma once

#include "common/source/TypeProbe.h"

// The CUDA driver knows only the sizes of a kernel's parameters. To learn their types, through
// typedefs, macros and templates, NVRTC instantiates a probe template with the kernel's type, and
// the answer is read from the mangled name of that instance.

namespace kwb {

/// The probe's templates, to put after the user's source.
extern const std::string_view probeSource;

/// The NVRTC name expression whose mangled name describes the parameters of `kernel`.
std::string probeExpression(std::string_view kernel);
/// Reads a kernel's parameters from the mangled name of its probeExpression(). The parameters have
/// no names, since a function's type does not hold them.
std::vector<Parameter> parametersFromProbe(const std::string &loweredName);

/// The scalar or vector type that has this name in C++, such as "unsigned int".
std::optional<DataType> builtInCudaType(const std::string &name);

/// CUDA C++ for a kernel whose parameter types reveal the layout of struct members. Each question
/// asks about one member, and gets three pointer parameters, which point to:
/// 1. a type whose size is the member's offset plus 1, since no type has the size 0;
/// 2. a type whose size is the member's size plus 1;
/// 3. the member's element type or, if that is a struct, another type of the same size.
///
/// The text needs C++17. On purpose, it does not compile if a struct has more members than were
/// found in its source.
std::string memberProbeKernel(const std::string &typedefs,
                              const std::vector<TypeQuestion> &questions);
constexpr const char *memberProbeName = "kwb_members";

/// The source with every member of every class made public, so that a probe can measure them all.
/// Access has no effect on the layout.
std::string withPublicMembers(std::string source);

} // namespace kwb
