#pragma once

#include <string>

// Searching C, C++ and PTX without being fooled by comments and literals.

namespace kwb {

/// The text with comments and the insides of literals turned to blanks. Offsets and line breaks
/// stay as they are.
std::string blankComments(std::string_view text);
/// The next place where `word` stands as a whole token, or npos.
std::size_t findToken(std::string_view code, std::string_view word, std::size_t from = 0);
/// The place after the bracket that closes the '(', '[', '{' or '<' at `open`.
std::size_t afterClosing(std::string_view code, std::size_t open);
/// A #line directive, with its line break.
std::string lineMark(std::int64_t line, std::string_view file);

} // namespace kwb
