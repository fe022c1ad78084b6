#pragma once

#include "common/source/Outline.h"

#include <set>

namespace kwb {

/// The parts of a whole CUDA program that its kernels depend on. Dependencies are followed by name,
/// so all overloads of a used function are included.
struct UsedCode {
    /// The declarations that are needed. A class is given in pieces, without its host members.
    std::vector<Tokens> pieces;
    std::set<std::string> names;         ///< every identifier in the pieces
    std::set<std::string> standardNames; ///< those of `names` that are written after "std::"
    std::set<std::string> declared;      ///< the names that the pieces declare, in any scope
    std::set<std::string> globals;       ///< those of `declared` that are outside every namespace
    std::set<std::string> hostNames;     ///< those of `names` that only host code declares
};

/// Follows the names in `roots` through the outline. `plainFunctionsAreDevice` says that a function
/// without __device__ or __host__ is device code, as under NVRTC's -default-device.
UsedCode usedCodeOf(const Outline &outline, Tokens roots, bool plainFunctionsAreDevice);

} // namespace kwb
