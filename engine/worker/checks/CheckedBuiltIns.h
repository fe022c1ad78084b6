#pragma once

#include "worker/checks/CheckedMemory.h"

namespace kwb {

/// Writes a call to one of OpenCL C's own functions, with the checks that the function needs.
KernelValue checkedBuiltIn(CodeWriter &code, CheckedMemory &memory, NodeId call,
                           std::vector<KernelValue> arguments);

/// Gives each lane of `result` the taint of the value that was chosen for it, and of the condition.
void inheritFromChoice(CodeWriter &code, KernelValue &result, const KernelValue &condition,
                       const KernelValue &ifSet, const KernelValue &ifClear);

} // namespace kwb
