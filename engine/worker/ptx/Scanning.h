#pragma once

#include <string_view>

namespace kwb {

inline constexpr std::size_t npos = std::string_view::npos;
/// What parts the words of PTX.
inline constexpr std::string_view blanks = " \t\r\n";

} // namespace kwb
