#pragma once

#include "control/scenario/TextFile.h"

#include <vector>

namespace kwb {

/// One source file and its contents.
struct SourceText {
    std::string name; ///< the path, relative to the `base` folder of spliceIncludes()
    std::string text;
};

/// Joins the texts, and replaces each #include by the header's text between #line directives. A
/// worker then needs only one text, and compiler messages still name the user's files and lines.
/// Headers are searched next to the including file and then in `folders`. An #include whose header
/// is not found is left to the compiler.
std::string spliceIncludes(const std::vector<SourceText> &texts, const std::filesystem::path &base,
                           const std::vector<std::filesystem::path> &folders,
                           const TextReader &read);

/// An #include whose header was found. Relative paths start at the `base` folder.
struct FoundInclude {
    std::filesystem::path includer;
    std::string name; ///< as it stands between the quotes or angle brackets
    std::filesystem::path header;
};

/// Lists the headers that spliceIncludes() reads, each after the #include of its includer.
std::vector<FoundInclude> findIncludes(const std::vector<SourceText> &texts,
                                       const std::filesystem::path &base,
                                       const std::vector<std::filesystem::path> &folders,
                                       const TextReader &read);

} // namespace kwb
