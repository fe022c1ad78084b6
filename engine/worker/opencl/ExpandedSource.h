#pragma once

#include "common/syntax/Parser.h"
#include "worker/execution/Backend.h"

namespace kwb {

/// Parses an OpenCL C program after expanding its macros as the device's compiler would. Throws
/// SourceDeclined if that is not possible, or if Clang finds errors.
SyntaxTree expandedTree(Context &context, const Program &program);

/// The program with `text`, a rewritten form of its expanded text, in place of its source.
Program withExpandedText(Program program, std::string text);

} // namespace kwb
