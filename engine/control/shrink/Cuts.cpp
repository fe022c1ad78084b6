#include "control/shrink/Cuts.h"

#include "common/model/CodeText.h"
#include "common/model/Text.h"

#include <algorithm>

namespace kwb {
namespace {

TextRange placeOf(std::string_view part, std::string_view whole)
{
    const std::size_t begin = part.data() - whole.data();
    return rangeBetween(begin, begin + part.size());
}

std::vector<bool> directiveMask(std::string_view text)
{
    std::vector<bool> mask(text.size());
    for (const DirectiveLine &directive : directivesOf(text))
        std::fill(mask.begin() + directive.range.begin, mask.begin() + directive.range.end, true);
    return mask;
}

} // namespace

TextRange rangeBetween(std::size_t begin, std::size_t end)
{
    return {static_cast<int>(begin), static_cast<int>(end)};
}

bool overlap(TextRange a, TextRange b)
{
    return a.begin < b.end && b.begin < a.end;
}

std::string_view textIn(std::string_view text, TextRange range)
{
    return text.substr(range.begin, range.end - range.begin);
}

std::string withCuts(std::string_view text, std::vector<Cut> cuts)
{
    std::ranges::stable_sort(
        cuts, {}, [](const Cut &cut) { return std::pair(cut.range.begin, -cut.range.end); });
    const std::vector<bool> isDirective = directiveMask(text);
    std::string result;
    int at = 0;
    for (const Cut &cut : cuts) {
        if (cut.range.end <= at)
            continue;
        if (cut.range.begin >= at)
            result.append(textIn(text, {at, cut.range.begin})) += cut.text;
        for (at = std::max(at, cut.range.begin); at < cut.range.end; ++at) {
            if (text[at] == '\n' || (isDirective[at] && !cut.takesDirectives))
                result += text[at];
        }
        // The words on either side of a cut must not grow together.
        if (!result.empty() && at < std::ssize(text) && isWordCharacter(result.back()) &&
            isWordCharacter(text[at]))
            result += ' ';
    }
    return result.append(text.substr(at));
}

std::vector<DirectiveLine> directivesOf(std::string_view text)
{
    std::vector<DirectiveLine> directives;
    for (const std::string_view line : logicalLinesOf(text)) {
        if (!trimmed(line).starts_with('#'))
            continue;
        const std::string_view words = trimmed(trimmed(line).substr(1));
        const std::size_t length = std::ranges::find_if_not(words, isWordCharacter) - words.begin();
        std::string rest(words.substr(length));
        for (std::size_t at = 0; (at = rest.find("\\\n", at)) != rest.npos;)
            rest.replace(at, 2, " ");
        directives.push_back({placeOf(line, text), std::string(words.substr(0, length)),
                              std::string(trimmed(rest))});
    }
    return directives;
}

std::string bareCode(std::string_view text)
{
    std::string code = blankComments(text);
    const std::vector<bool> isDirective = directiveMask(text);
    for (std::size_t at = 0; at < code.size(); ++at)
        code[at] = isDirective[at] && code[at] != '\n' ? ' ' : code[at];
    return code;
}

std::vector<Word> wordsOf(std::string_view code)
{
    std::vector<Word> words;
    for (std::size_t at = 0, end = 0; at < code.size(); at = std::max(at + 1, end)) {
        end = std::find_if_not(code.begin() + at, code.end(), isWordCharacter) - code.begin();
        const std::string_view before = code.substr(0, at);
        const std::string_view word = code.substr(at, end - at);
        if (isIdentifier(word) && !before.ends_with('.') && !before.ends_with("->"))
            words.push_back({rangeBetween(at, end), word});
    }
    return words;
}

std::vector<SourceLine> sourceLinesOf(std::string_view text, const std::string &fileName)
{
    std::vector<SourceLine> lines;
    std::pair<std::string, std::int64_t> next{fileName, 1};
    for (const std::string_view line : linesOf(text)) {
        if (line.starts_with("#line ")) {
            next = originalLocation(line, 2);
            continue;
        }
        const std::string_view code = trimmed(line).empty() ? line.substr(0, 0) : trimmed(line);
        lines.push_back({placeOf(code, text), next.first, next.second++});
    }
    return lines;
}

} // namespace kwb
