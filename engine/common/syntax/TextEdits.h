#pragma once

#include "common/syntax/SyntaxTree.h"

#include <map>

namespace kwb {

/// Edits of a text, in ranges of the original. Edits nest: make the inner ones first, and build an
/// outer one from textOf() its parts. Ranges must not overlap in any other way.
class TextEdits
{
public:
    /// The text must outlive this object.
    explicit TextEdits(std::string_view text) : m_text(text) {}

    /// Replaces the range, together with the edits within it.
    void replace(TextRange range, std::string text);
    /// Puts text around the range, and around the edits within it.
    void wrap(TextRange range, std::string_view before, std::string_view after);
    /// Inserts text after any that was inserted there before. An insertion at either end of a range
    /// is not within that range.
    void insert(int position, std::string_view text);

    /// The range's text, with the edits within it. The range must not lie inside a replaced one.
    std::string textOf(TextRange range) const;
    /// The whole text, with all edits.
    std::string result() const;

private:
    using Edits = std::map<TextRange, std::string>;

    std::pair<Edits::const_iterator, Edits::const_iterator> editsWithin(TextRange range) const;
    std::string applied(TextRange range, Edits::const_iterator first,
                        Edits::const_iterator last) const;

    std::string_view m_text;
    Edits m_edits; ///< no two overlap
};

} // namespace kwb
