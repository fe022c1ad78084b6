#include "common/syntax/TextEdits.h"

#include "common/syntax/Parser.h"

namespace kwb {

void TextEdits::replace(TextRange range, std::string text)
{
    const auto [first, last] = editsWithin(range);
    m_edits.erase(first, last);
    m_edits[range] = std::move(text);
}

void TextEdits::wrap(TextRange range, std::string_view before, std::string_view after)
{
    replace(range, std::string(before).append(textOf(range)).append(after));
}

void TextEdits::insert(int position, std::string_view text)
{
    m_edits[{position, position}] += text;
}

std::string TextEdits::textOf(TextRange range) const
{
    const auto [first, last] = editsWithin(range);
    return applied(range, first, last);
}

std::string TextEdits::result() const
{
    return applied({0, static_cast<int>(m_text.size())}, m_edits.begin(), m_edits.end());
}

auto TextEdits::editsWithin(TextRange range) const
    -> std::pair<Edits::const_iterator, Edits::const_iterator>
{
    const auto first = m_edits.upper_bound({range.begin, range.begin});
    return {first, range.begin < range.end ? m_edits.lower_bound({range.end, range.end}) : first};
}

std::string TextEdits::applied(TextRange range, Edits::const_iterator first,
                               Edits::const_iterator last) const
{
    std::string text;
    for (; first != last; ++first) {
        if (!range.contains(first->first))
            throw SourceDeclined("Two edits of the source overlap.");
        text.append(m_text.substr(range.begin, first->first.begin - range.begin));
        text.append(first->second);
        range.begin = first->first.end;
    }
    return text.append(m_text.substr(range.begin, range.end - range.begin));
}

} // namespace kwb
