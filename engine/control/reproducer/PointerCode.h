#pragma once

#include "common/model/Plan.h"
#include "common/model/Signature.h"

#include <functional>

// C++ statements that store a plan's pointers in a stand-alone program, with parts/pointers.h.

namespace kwb {

/// Gives the name of the program's variable for a buffer.
using VariableNamer = std::string (*)(const std::string &buffer);

/// Whether the program needs parts/pointers.h.
bool needsPointerCode(const Plan &plan);

/// The statements that set the members and the pointers in a buffer, once all buffers are filled.
/// A long list of pointers goes into a file, which `addFile` gets with its name and its contents.
std::vector<std::string>
pointerStatements(const Plan &plan, const BufferPlan &buffer, VariableNamer variableFor,
                  const std::function<void(const std::string &, const std::string &)> &addFile);

/// The expression for an argument that is null, a sub-buffer, raw bytes or a struct's members.
/// Returns nothing for any other argument.
std::optional<std::string> pointerArgumentCode(const Plan &plan, const Parameter &parameter,
                                               const Argument &argument, VariableNamer variableFor);

} // namespace kwb
