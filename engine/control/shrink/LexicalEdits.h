#pragma once

#include "common/model/Plan.h"
#include "control/shrink/Cuts.h"

// The edits that need no syntax tree. They come first, so that Clang has less to read, and sees the
// code that the device's compiler sees.

namespace kwb {

/// Replaces each #if by the branch that is probably taken.
std::vector<SourceEdit> conditionalEdits(const Program &program, const Device &device);
/// Deletes the declarations to which no chain of names leads from the `roots`. That includes the
/// host code of a CUDA program.
std::vector<SourceEdit> unreachableEdits(const Program &program, const Device &device,
                                         const std::vector<std::string> &roots);
/// Deletes pragmas, includes, and macros that neither the text nor the `roots` name.
std::vector<SourceEdit> directiveEdits(std::string_view text,
                                       const std::vector<std::string> &roots);
/// Replaces a macro's uses by its body, and deletes the macro.
std::vector<SourceEdit> expansionEdits(std::string_view text);

} // namespace kwb
