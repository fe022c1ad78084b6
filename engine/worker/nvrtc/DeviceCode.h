#pragma once

#include "common/model/Plan.h"

#include <filesystem>
#include <functional>
#include <set>

namespace kwb {

/// The part of a whole CUDA program that NVRTC can compile. NVRTC rejects host code.
struct DeviceCode {
    std::string prelude; ///< definitions that the code takes from standard headers
    std::string text;    ///< the source with its host code blanked, and the same line numbers
    std::set<std::string> missingHeaders; ///< headers in quotes that were not found
    std::set<std::string> hostNames;      ///< names that kernels use and only host code declares
};

/// Compiles a text with the program's options, and returns the compiler's messages.
using CompilerLog = std::function<std::string(const std::string &text)>;

/// Blanks every declaration except `kernels` and what they use, and removes the includes of host
/// headers.
DeviceCode deviceCodeOf(const Program &program, const std::vector<std::string> &kernels,
                        int architecture, const std::vector<std::filesystem::path> &toolkitIncludes,
                        const CompilerLog &logOf);

} // namespace kwb
