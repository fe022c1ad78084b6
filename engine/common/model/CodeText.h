#pragma once

#include <string>
#include <vector>

// Searching C, C++ and PTX without being fooled by comments and literals.

namespace kwb {

enum class Literals { Blank, Keep };

/// The text with its comments, and the insides of its literals, turned to blanks. Offsets and line
/// breaks stay as they are.
std::string blankComments(std::string_view text, Literals literals = Literals::Blank);
/// Lines as the preprocessor sees them: a backslash at the end joins the next one on.
std::vector<std::string_view> logicalLinesOf(std::string_view text);
/// The next place where `word` stands as a whole token, or npos.
std::size_t findToken(std::string_view code, std::string_view word, std::size_t from = 0);
/// The place after the bracket that closes the '(', '[', '{' or '<' at `open`.
std::size_t afterClosing(std::string_view code, std::size_t open);
/// A #line directive, with its line break.
std::string lineMark(std::int64_t line, std::string_view file);
/// The file and line that the #line marks in `text` give to one of its own lines.
std::pair<std::string, std::int64_t> markedPlace(std::string_view text, std::int64_t line);

} // namespace kwb
