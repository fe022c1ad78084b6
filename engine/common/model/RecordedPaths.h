#pragma once

#include <algorithm>
#include <array>
#include <string_view>

// The paths of source files, as a compiler recorded them in a binary.

namespace kwb {

/// Whether the path names a header of the CUDA Toolkit, of the C++ library or of Triton, rather
/// than a file of the kernel's author.
inline bool isLibraryPath(std::string_view path)
{
    static constexpr std::array folders = {"-linux/include/", "/bin/../include/", "/include/crt/",
                                           "/include/cccl/",  "/usr/include/",    "/cuda/include/",
                                           "/nvidia/cu",      "/triton/language/"};
    return path.empty() || path[0] == '<' || std::ranges::any_of(folders, [&](const char *folder) {
               return path.find(folder) != path.npos;
           });
}

/// The path without its folders, which may be those of another operating system.
inline std::string_view baseNameOf(std::string_view path)
{
    return path.substr(path.find_last_of("/\\") + 1);
}

} // namespace kwb
