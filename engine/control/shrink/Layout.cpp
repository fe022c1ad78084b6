#include "control/shrink/Layout.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <utility>

namespace kwb {
namespace {

constexpr std::size_t lineWidth = 100;
constexpr int indentWidth = 4;

int balanceOf(std::string_view code, char opening, char closing)
{
    return static_cast<int>(std::ranges::count(code, opening) - std::ranges::count(code, closing));
}

/// Appends to a line and to its code, with no spaces but single ones between words and operators.
void appendSqueezed(std::string &text, std::string &code, std::string_view moreText,
                    std::string_view moreCode)
{
    bool isInLiteral = false;
    bool wantsSpace = true;
    for (std::size_t i = 0; i < moreText.size(); ++i) {
        const char c = moreCode[i];
        if (!isInLiteral && (c == ' ' || c == '\t')) {
            wantsSpace = true;
            continue;
        }
        const bool clings = code.empty() || contains(std::string_view("(["), code.back()) ||
                            contains(std::string_view(",;)]"), c) ||
                            (code.back() == '{' && c == '}');
        if (std::exchange(wantsSpace, false) && !clings) {
            text += ' ';
            code += ' ';
        }
        isInLiteral = isInLiteral != (c == '"' || c == '\'');
        text += moreText[i];
        code += c;
    }
}

bool endsStatement(std::string_view code)
{
    return !code.empty() && contains(std::string_view(";{}:"), code.back());
}

} // namespace

Layout::Layout(std::string_view text, const std::string &fileName)
{
    const std::string code = bareCode(text);
    for (const SourceLine &source : sourceLinesOf(text, fileName)) {
        const std::string_view own = textIn(text, source.range);
        const bool isContinued = !m_lines.empty() && m_lines.back().text.ends_with('\\');
        if (own.empty() && !isContinued)
            continue;
        Line line{.openParentheses = m_lines.empty() ? 0 : m_lines.back().openParentheses,
                  .origins = {{source.file, source.number}}};
        const std::string_view ownCode = textIn(code, source.range);
        if (trimmed(ownCode).empty())
            line.text = (isContinued ? "    " : "") + std::string(own);
        else
            appendSqueezed(line.text, line.code, own, ownCode);
        line.openParentheses += balanceOf(line.code, '(', ')');
        if (!continuesLast(line)) {
            m_lines.push_back(std::move(line));
            continue;
        }
        Line &last = m_lines.back();
        appendSqueezed(last.text, last.code, line.text, line.code);
        last.openParentheses = line.openParentheses;
        append(last.origins, line.origins);
    }
    indentLines();
}

bool Layout::continuesLast(const Line &line) const
{
    if (m_lines.empty() || m_lines.back().code.empty() || line.code.empty())
        return false;
    const Line &last = m_lines.back();
    const bool isOpen = last.openParentheses > 0 || !endsStatement(last.code);
    if (contains(std::string_view("{;),"), line.code[0]))
        return isOpen;
    if (line.code[0] == '}')
        return last.code.ends_with('{');
    if (line.code.starts_with("else"))
        return last.code == "}";
    if (last.code.ends_with("else") && findToken(line.code, "if") == 0)
        return true;
    const bool awaitsBody =
        last.openParentheses == 0 && (last.code.ends_with(')') || last.code.ends_with("else"));
    return isOpen && !awaitsBody && last.text.size() + line.text.size() < lineWidth;
}

void Layout::indentLines()
{
    std::vector<int> blockIndents{0};
    int hanging = 0; // The statement of an if or a loop without braces is indented further.
    bool isInParentheses = false;
    for (Line &line : m_lines) {
        if (line.code.empty())
            continue;
        line.indent = blockIndents.back() + hanging + (isInParentheses ? 1 : 0);
        if (line.code[0] == '}')
            line.indent = std::max(blockIndents.back() - 1, 0);
        const int statementIndent = line.indent - (isInParentheses ? 1 : 0);
        for (const char c : line.code) {
            if (c == '{')
                blockIndents.push_back(statementIndent + 1);
            else if (c == '}' && blockIndents.size() > 1)
                blockIndents.pop_back();
        }
        isInParentheses = line.openParentheses > 0;
        if (!isInParentheses)
            hanging =
                endsStatement(line.code) || line.code.ends_with(',') || blockIndents.size() == 1
                    ? 0
                    : hanging + 1;
    }
}

std::optional<std::int64_t> Layout::lineOf(const std::string &file, std::int64_t number) const
{
    for (std::size_t i = 0; i < m_lines.size(); ++i) {
        if (contains(m_lines[i].origins, std::pair(file, number)))
            return i + 1;
    }
    return std::nullopt;
}

void Layout::annotate(std::int64_t line, const std::string &comment)
{
    if (Line &own = m_lines.at(line - 1); !own.code.empty() && !own.text.ends_with('\\'))
        own.text += " // " + comment;
}

std::string Layout::text() const
{
    std::string result;
    for (const Line &line : m_lines)
        result.append(static_cast<std::size_t>(line.indent) * indentWidth, ' ').append(line.text) +=
            '\n';
    return result;
}

} // namespace kwb
