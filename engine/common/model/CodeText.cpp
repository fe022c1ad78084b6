#include "common/model/CodeText.h"

#include "common/model/Text.h"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace kwb {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Returns the offset of the next `stop` or line break that no backslash escapes.
std::size_t findUnescaped(std::string_view text, std::size_t at, char stop)
{
    for (; at < text.size() && text[at] != stop && text[at] != '\n'; ++at)
        at += text[at] == '\\' ? 1 : 0;
    return std::min(at, text.size());
}

/// Whether the apostrophe at `at` separates digits, as in 1'000'000.
bool isDigitSeparator(std::string_view text, std::size_t at)
{
    std::size_t start = at;
    while (start > 0 && at - start < 32 && isWordCharacter(text[start - 1]))
        --start;
    return start < at && text[start] >= '0' && text[start] <= '9';
}

} // namespace

std::string blankComments(std::string_view text, Literals literals)
{
    std::string code(text);
    const auto blank = [&](std::size_t from, std::size_t to) {
        for (std::size_t i = from; i < to; ++i) {
            if (text[i] != '\n' && !text.substr(i).starts_with("\\\n"))
                code[i] = ' ';
        }
        return to;
    };
    for (std::size_t at = 0; (at = text.find_first_of("/\"'", at)) != npos;) {
        const std::string_view rest = text.substr(at);
        if (rest.starts_with("//"))
            at = blank(at, findUnescaped(text, at, '\n'));
        else if (rest.starts_with("/*"))
            at = blank(at, std::min(text.find("*/", at + 2), text.size() - 2) + 2);
        else if (rest[0] == '"' || (rest[0] == '\'' && !isDigitSeparator(text, at)))
            at = 1 + (literals == Literals::Keep
                          ? findUnescaped(text, at + 1, rest[0])
                          : blank(at + 1, findUnescaped(text, at + 1, rest[0])));
        else
            ++at;
    }
    return code;
}

std::vector<std::string_view> logicalLinesOf(std::string_view text)
{
    std::vector<std::string_view> lines;
    for (const std::string_view line : linesOf(text)) {
        if (!lines.empty() && lines.back().ends_with('\\'))
            lines.back() = {lines.back().data(), line.data() + line.size()};
        else
            lines.push_back(line);
    }
    return lines;
}

std::vector<std::string> namesInCode(std::string_view code)
{
    std::vector<std::string> names;
    for (auto at = code.begin(); at != code.end();) {
        const auto begin = std::find_if(at, code.end(), isWordCharacter);
        at = std::find_if_not(begin, code.end(), isWordCharacter);
        if (const std::string_view word(begin, at); isIdentifier(word))
            names.emplace_back(word);
    }
    return names;
}

std::size_t findToken(std::string_view code, std::string_view word, std::size_t from)
{
    const auto continues = [&](std::size_t at) {
        return at < code.size() && (isWordCharacter(code[at]) || code[at] == '$');
    };
    for (std::size_t at = from; (at = code.find(word, at)) != npos; ++at) {
        if (!continues(at - 1) && !continues(at + word.size()))
            return at;
    }
    return npos;
}

std::size_t skipBrackets(std::string_view code, std::size_t open)
{
    const char close = ")]}>"[std::string_view("([{<").find(code[open])];
    int depth = 0;
    for (std::size_t at = open; at < code.size(); ++at) {
        depth += code[at] == code[open] ? 1 : 0;
        if (code[at] == close && --depth == 0)
            return at + 1;
    }
    return code.size();
}

std::string lineDirective(std::int64_t line, std::string_view file)
{
    std::string escaped;
    for (const char c : file) {
        if (c == '"' || c == '\\')
            escaped += '\\';
        escaped += c == '\n' || c == '\r' ? ' ' : c;
    }
    return fmt::format("#line {} \"{}\"\n", line, escaped);
}

std::pair<std::string, std::int64_t> originalLocation(std::string_view text, std::int64_t line)
{
    std::string file;
    std::int64_t originalLine = 1;
    for (const std::string_view each : linesOf(text)) {
        if (--line <= 0)
            break;
        ++originalLine;
        if (each.starts_with("#line ")) {
            std::istringstream directive{std::string(each.substr(each.find(' ')))};
            std::int32_t number = 0; // compilers accept no more, and counting on cannot overflow
            directive >> number >> std::quoted(file);
            originalLine = number;
        }
    }
    return {file, originalLine};
}

} // namespace kwb
