#include "control/formats/CsvCells.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <charconv>

namespace kwb {
namespace {

template <class T>
std::optional<Number> wholeTextAs(std::string_view text)
{
    T value{};
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && stop == text.data() + text.size()
               ? std::optional(toNumber(value))
               : std::nullopt;
}

/// Reads a number in C's notation. An integer is read exactly.
std::optional<Number> plainNumber(std::string_view text)
{
    if (text.starts_with('+') && !text.substr(1).starts_with('-'))
        text.remove_prefix(1);
    const auto integer =
        text.starts_with('-') ? wholeTextAs<std::int64_t>(text) : wholeTextAs<std::uint64_t>(text);
    return integer && text != "-0" ? integer : wholeTextAs<double>(text);
}

/// Removes the marks between groups of digits, unless one of them is not followed by exactly three
/// digits, or follows a zero or more than three digits.
std::string withoutGroups(const std::string &text, char decimalMark)
{
    constexpr std::string_view digits = "0123456789";
    const std::string_view marks = decimalMark == '.' ? ", '" : ". '";
    const std::size_t start = text.find_first_of(digits);
    std::size_t at = text.find_first_not_of(digits, start);
    if (at == text.npos || at - start > 3 || text[start] == '0' || text.find(decimalMark) < start)
        return text;
    std::string result = text.substr(0, at);
    for (; at < text.size() && marks.find(text[at]) != marks.npos; at += 4) {
        if (std::min(text.find_first_not_of(digits, at + 1), text.size()) != at + 4)
            return text;
        result += text.substr(at + 1, 3);
    }
    return result + text.substr(at);
}

} // namespace

bool CsvRows::next()
{
    if (m_rest.empty())
        return false;
    ++m_number;
    m_cells.clear();
    const bool startsWithHash = m_rest.starts_with('#');
    m_isComment =
        startsWithHash &&
        !isMissingValue(m_rest.substr(0, m_rest.find_first_of(std::string{m_separator, '\n'})));
    m_rest.remove_prefix(m_isComment ? 1 : 0);
    for (bool hasMore = true; hasMore;) {
        m_cells.push_back(takeCell());
        hasMore = m_rest.starts_with(m_separator);
        m_rest.remove_prefix(m_rest.empty() ? 0 : 1);
    }
    while (!m_cells.empty() && m_cells.back().empty())
        m_cells.pop_back();
    return true;
}

/// Takes the text up to the next separator or end of line.
std::string CsvRows::takeCell()
{
    m_rest.remove_prefix(std::min(m_rest.find_first_not_of(' '), m_rest.size()));
    std::string cell;
    while (m_rest.starts_with('"') && !m_isComment) {
        const std::size_t close = m_rest.find('"', 1);
        if (close == m_rest.npos)
            throw InputError("row {}, column {}: a quote is not closed", m_number,
                             m_cells.size() + 1);
        // Two quotes in a row stand for one.
        cell += m_rest.substr(1, m_rest.substr(close + 1).starts_with('"') ? close : close - 1);
        m_rest.remove_prefix(close + 1);
    }
    std::size_t end = 0;
    while (end < m_rest.size() && m_rest[end] != m_separator && m_rest[end] != '\n')
        ++end;
    cell += m_rest.substr(0, end);
    m_rest.remove_prefix(end);
    return std::string(trimmed(cell));
}

std::optional<Number> parseCsvNumber(std::string_view cell, char decimalMark)
{
    if (const auto plain = plainNumber(cell);
        plain && (decimalMark == '.' || cell.find('.') == cell.npos))
        return plain;
    std::string text = lowered(cell);
    if (text == "true" || text == "false")
        return std::int64_t{text == "true" ? 1 : 0};
    // The minus sign, the narrow space and the apostrophe of typography.
    for (const auto &[fancy, simple] : {std::pair<std::string_view, const char *>("\u2212", "-"),
                                        {"\u202f", " "},
                                        {"\u2019", "'"}}) {
        for (std::size_t at = 0; (at = text.find(fancy, at)) != text.npos;)
            text.replace(at, fancy.size(), simple);
    }
    if (text.ends_with('%'))
        text = std::string(trimmed(text.substr(0, text.size() - 1))) + "e-2";
    text = withoutGroups(text, decimalMark);
    if (text.find(decimalMark == '.' ? ',' : '.') != text.npos)
        return std::nullopt;
    std::ranges::replace(text, ',', '.');
    return plainNumber(text);
}

bool isMissingValue(std::string_view cell)
{
    const std::string text = lowered(cell);
    return contains(
               std::array<std::string_view, 7>{"na", "n/a", "#n/a", "#nv", "null", "none", "-"},
               text) ||
           (text.starts_with('#') && text.find(' ') == text.npos &&
            (text.ends_with('!') || text.ends_with('?')));
}

} // namespace kwb
