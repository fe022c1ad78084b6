#pragma once

#include <string>
#include <vector>

namespace kwb {

/// Where a kernel or function lies in a PTX text.
struct PtxFunction {
    bool isKernel = false;
    std::string name;
    std::size_t begin = 0; ///< of the .entry or .func directive
    std::size_t nameEnd = 0;
    std::size_t parametersEnd = 0; ///< the closing parenthesis, or npos if there is no list
    std::size_t body = 0;          ///< the opening brace, or npos for a declaration
    std::size_t end = 0;
};

/// `code` must have no comments.
std::vector<PtxFunction> ptxFunctions(std::string_view code);

} // namespace kwb
