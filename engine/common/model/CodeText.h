#pragma once

#include <string>
#include <vector>

// Functions that search the text of C, C++ and PTX code while ignoring comments and literals.

namespace kwb {

enum class Literals { Blank, Keep };

/// Replaces comments with spaces, and with Literals::Blank also the contents of string and
/// character literals. Offsets and line breaks are preserved.
std::string blankComments(std::string_view text, Literals literals = Literals::Blank);
/// Splits `text` into lines as the preprocessor does: a trailing backslash continues a line.
std::vector<std::string_view> logicalLinesOf(std::string_view text);
void logicalLinesOf(std::same_as<std::string> auto &&) = delete;
/// Returns the identifiers in `code`, in order and with repeats.
std::vector<std::string> namesInCode(std::string_view code);
/// Returns the offset of the next occurrence of `word` as a whole token, or npos.
std::size_t findToken(std::string_view code, std::string_view word, std::size_t from = 0);
/// Returns the offset just past the bracket that closes the '(', '[', '{' or '<' at `open`.
std::size_t skipBrackets(std::string_view code, std::size_t open);
/// Formats a #line directive, including its line break.
std::string lineDirective(std::int64_t line, std::string_view file);
/// Maps a line number of `text` to the file and line that its #line directives assign to it.
std::pair<std::string, std::int64_t> originalLocation(std::string_view text, std::int64_t line);

} // namespace kwb
