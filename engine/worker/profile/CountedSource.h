#pragma once

#include "common/syntax/SyntaxTree.h"
#include "worker/profile/CodeMap.h"

namespace kwb {

/// OpenCL C whose kernels count what they do, and take their counters as a further argument.
struct CountedSource {
    std::string text;
    CodeMap code;
};

/// Rewrites a program whose macros are expanded. Functions that the kernels do not call are
/// emptied. Throws SourceDeclined.
CountedSource countedSource(const SyntaxTree &tree, const std::vector<std::string> &kernels);

} // namespace kwb
