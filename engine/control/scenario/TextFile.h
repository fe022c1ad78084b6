#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace kwb {

/// For a source with all its includes, and for a scenario file.
inline constexpr std::int64_t maxTextBytes = std::int64_t{4} << 20;

/// Throws InputError with the cause, also if the file is longer than `limit`.
std::string readBytes(const std::filesystem::path &path, std::int64_t limit);

/// UTF-8 with plain line feeds and no byte-order mark. Throws InputError for what is not text.
std::string decodeText(const std::string &bytes);

std::string readText(const std::filesystem::path &path);
/// readText, or an editor's stand-in that knows the unsaved text.
using TextReader = std::function<std::string(const std::filesystem::path &)>;

} // namespace kwb
