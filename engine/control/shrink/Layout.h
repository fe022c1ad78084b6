#pragma once

#include "control/shrink/Cuts.h"

namespace kwb {

/// What is left of a source, made readable: without empty lines and #line directives, with the
/// remains of broken lines joined, and indented afresh.
class Layout
{
public:
    /// `fileName` is the file of the lines before the first #line directive.
    Layout(std::string_view text, const std::string &fileName);

    /// The new number of a line of the original, or nothing if no code of that line is left.
    std::optional<std::int64_t> lineOf(const std::string &file, std::int64_t number) const;
    /// Puts a comment at the end of a line, by its new number.
    void annotate(std::int64_t line, const std::string &comment);
    std::string text() const;

private:
    struct Line {
        std::string text;
        std::string code; ///< the text with its literals blank; empty for a directive
        int indent = 0;
        int openParentheses = 0; ///< at the line's end
        std::vector<std::pair<std::string, std::int64_t>> origins;
    };

    bool continuesLast(const Line &line) const;
    void indentLines();

    std::vector<Line> m_lines;
};

} // namespace kwb
