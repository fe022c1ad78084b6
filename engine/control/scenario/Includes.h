#pragma once

#include "control/scenario/TextFile.h"

#include <vector>

namespace kwb {

/// Splices the headers that `text` includes into it, between #line marks, so that one text is all
/// a worker needs and messages still name the user's files and lines. Headers are looked for beside
/// the file that includes them, then in `folders`. Other includes are left to the compiler.
///
/// `name` is what the text is called, relative to `base`; headers are named the same way.
std::string spliceIncludes(const std::string &text, const std::string &name,
                           const std::filesystem::path &base,
                           const std::vector<std::filesystem::path> &folders,
                           const TextReader &read);

} // namespace kwb
