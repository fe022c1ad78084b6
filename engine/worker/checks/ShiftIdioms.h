#pragma once

#include "worker/checks/Survey.h"

// Recognises how a shift is meant. `shift` is a Binary or an Assignment. The same idioms are
// recognised in the simulator, in LLVM's code.

namespace kwb {

/// Whether the shift relies on OpenCL taking its count modulo the width: it is half of a rotation,
/// or its count is a position in an array of bits.
bool wrapsOnPurpose(const Survey &survey, NodeId shift, std::int64_t width);

/// Whether the result is converted to 64 bits at once, possibly after `- 1` or `~` to form a mask.
bool isWidened(const SyntaxTree &tree, NodeId shift);

/// The expression without parentheses, implicit nodes and variables that get only one value.
NodeId resolvedValue(const Survey &survey, NodeId node);

} // namespace kwb
