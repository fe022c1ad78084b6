#pragma once

#include "common/syntax/SyntaxTree.h"

// Edits of source text that keep every line's number, so that a finding keeps its line and
// messages can be compared. The texts have no comments.

namespace kwb {

/// Replaces a range of the text. Line breaks in the range stay.
struct Cut {
    TextRange range;
    std::string text;
    bool takesDirectives = false; ///< otherwise, directives in the range stay too
};

/// One step of reduction, which is made or not made as a whole.
struct SourceEdit {
    std::vector<Cut> cuts;
    /// If set, the uses of this variable become uses of `substitute`.
    NodeId variable = noNode;
    NodeId substitute = noNode;
    /// If set, the cuts delete this kernel's parameter at `position`.
    std::string kernel;
    std::size_t position = 0;
    bool deletesListItems = false; ///< a comma may be left before a closing parenthesis
};

/// A line of the preprocessor, with its continuation lines.
struct DirectiveLine {
    TextRange range;
    std::string name; ///< such as "define"
    std::string rest;
};

/// An identifier or a keyword.
struct Word {
    TextRange range;
    std::string_view text;
};

/// Where a line of a text with #line directives came from.
struct SourceLine {
    TextRange range; ///< without the spaces at either end
    std::string file;
    std::int64_t number = 0;
};

TextRange rangeBetween(std::size_t begin, std::size_t end);
bool overlap(TextRange a, TextRange b);
std::string_view textIn(std::string_view text, TextRange range);

/// A cut inside another has no effect.
std::string withCuts(std::string_view text, std::vector<Cut> cuts);
std::vector<DirectiveLine> directivesOf(std::string_view text);
/// The text with spaces in place of its directives and of the contents of its literals.
std::string bareCode(std::string_view text);
/// The words of code whose literals are blank, except for the names of members after . and ->.
std::vector<Word> wordsOf(std::string_view code);
/// The lines other than #line directives. Those before the first directive belong to `fileName`.
std::vector<SourceLine> sourceLinesOf(std::string_view text, const std::string &fileName);

} // namespace kwb
