#pragma once

#include "worker/nvrtc/UsedCode.h"

#include <filesystem>

// NVRTC cannot read the host's standard headers, nor most of the CUDA Toolkit's. These functions
// supply what device code takes from them.

namespace kwb {

/// Whether a header of the CUDA Toolkit compiles under NVRTC.
bool isDeviceHeader(std::string_view name);

/// Source code that defines the names that `code` uses and that host headers would have defined.
std::string standInsFor(const UsedCode &code,
                        const std::vector<std::filesystem::path> &toolkitIncludes);

} // namespace kwb
