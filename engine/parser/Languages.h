#pragma once

#include "common/syntax/SyntaxTree.h"

#include <filesystem>

namespace kwb {

/// Answers a request, with Clang set up for OpenCL C or for CUDA. `headers` is the folder that
/// holds Clang's opencl-c-base.h.
SyntaxTree treeFor(SyntaxRequest request, const std::filesystem::path &headers);

} // namespace kwb
