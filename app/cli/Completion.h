#pragma once

#include "Options.h"

#include <filesystem>
#include <span>

namespace kwb {

/// What a shell may put for the last of the words after "kwb", one a line. A last line ":files"
/// asks it to offer files too. It starts no driver, so it is quick.
std::string completions(std::span<const std::string> words, const std::filesystem::path &binFolder);

} // namespace kwb
