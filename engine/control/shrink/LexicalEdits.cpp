#include "control/shrink/LexicalEdits.h"

#include "common/model/CodeText.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "common/source/Outline.h"
#include "control/scenario/Syntax.h"

#include <fmt/core.h>

#include <map>
#include <ranges>
#include <set>

namespace kwb {
namespace {

/// Expanding a macro must not add more text than this.
constexpr std::size_t mostExpandedBytes = 1000;

std::string firstWordOf(const DirectiveLine &directive)
{
    return {directive.rest.begin(), std::ranges::find_if_not(directive.rest, isWordCharacter)};
}

Cut deletionOf(const DirectiveLine &directive)
{
    return {directive.range, "", true};
}

bool opensBranch(const DirectiveLine &directive)
{
    return directive.name.starts_with("if") || directive.name.starts_with("el");
}

std::string branchMarker(const DirectiveLine &directive)
{
    return fmt::format("kwb_branch_{}", directive.range.begin);
}

/// The words that the preprocessor leaves, with a marker at the start of each branch.
std::set<std::string> wordsWithMarkers(Program program, const Device &device,
                                       const std::vector<DirectiveLine> &directives)
{
    for (const DirectiveLine &each : std::views::reverse(directives)) {
        if (opensBranch(each))
            program.text.insert(each.range.end, '\n' + branchMarker(each));
    }
    std::set<std::string> words;
    for (const Token &token : preprocess(program, device.api, device.computeCapability))
        words.insert(token.text);
    return words;
}

/// The names in the directives, apart from the name that a #define or an #undef is about.
std::set<std::string> namesInDirectives(const std::vector<DirectiveLine> &directives)
{
    std::set<std::string> names;
    for (const DirectiveLine &directive : directives) {
        const bool isAboutName = directive.name == "define" || directive.name == "undef";
        for (const Word &word : wordsOf(directive.rest)) {
            if (directive.name != "line" && (!isAboutName || word.range.begin > 0))
                names.emplace(word.text);
        }
    }
    return names;
}

/// The macro's body with the arguments of one use, which ends at `end` afterwards. Returns nothing
/// if the use does not fit the macro.
std::optional<std::string> expansionAt(const DirectiveLine &macro, std::string_view text,
                                       std::string_view code, int &end)
{
    const std::string_view afterName =
        std::string_view(macro.rest).substr(firstWordOf(macro).size());
    if (!afterName.starts_with('('))
        return std::string(trimmed(afterName));
    const std::size_t open = code.find_first_not_of(" \t\n", end);
    if (open == code.npos || code[open] != '(')
        return std::nullopt;
    const std::size_t close = skipBrackets(code, open);
    const std::size_t bodyStart = skipBrackets(afterName, 0);
    const std::vector<std::string> parameters = splitList(afterName.substr(1, bodyStart - 2));
    const std::vector<std::string> arguments = splitList(text.substr(open + 1, close - open - 2));
    if (parameters.size() != arguments.size())
        return std::nullopt;
    end = static_cast<int>(close);
    std::string body(trimmed(afterName.substr(bodyStart)));
    const std::string bodyCode = blankComments(body);
    const std::vector<Word> words = wordsOf(bodyCode);
    for (const Word &word : std::views::reverse(words)) {
        if (const auto found = std::ranges::find(parameters, word.text); found != parameters.end())
            body.replace(word.range.begin, word.text.size(), arguments[found - parameters.begin()]);
    }
    std::ranges::replace(body, '\n', ' ');
    return body;
}

} // namespace

std::vector<SourceEdit> conditionalEdits(const Program &program, const Device &device)
{
    const std::vector<DirectiveLine> directives = directivesOf(program.text);
    const std::set<std::string> taken = wordsWithMarkers(program, device, directives);
    std::vector<SourceEdit> edits;
    std::vector<std::vector<DirectiveLine>> open;
    for (const DirectiveLine &directive : directives) {
        if (directive.name.starts_with("if"))
            open.emplace_back();
        if (open.empty() || !(opensBranch(directive) || directive.name == "endif"))
            continue;
        open.back().push_back(directive);
        if (directive.name != "endif")
            continue;
        const std::vector<DirectiveLine> &parts = open.back();
        std::vector<Cut> &cuts = edits.emplace_back().cuts = {deletionOf(directive)};
        for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
            cuts.push_back(deletionOf(parts[i]));
            if (!taken.contains(branchMarker(parts[i])))
                cuts.back().range.end = parts[i + 1].range.begin;
        }
        open.pop_back();
    }
    return edits;
}

std::vector<SourceEdit> unreachableEdits(const Program &program, const Device &device,
                                         const std::vector<std::string> &roots)
{
    const Outline outline(program, device.api, device.computeCapability);
    std::multimap<std::string, const Declaration *> byName;
    std::vector<std::string> pending = roots;
    std::set<const Declaration *> reached;
    const auto reach = [&](const Declaration &declaration) {
        if (reached.insert(&declaration).second)
            append(pending, mapped(declaration.tokens, &Token::text));
    };
    for (const Declaration &declaration : outline.declarations()) {
        for (const std::string &name : declaration.names)
            byName.emplace(name, &declaration);
        if (declaration.names.empty() || hasToken(declaration.head, "operator"))
            reach(declaration);
    }
    while (!pending.empty()) {
        const auto [first, last] = byName.equal_range(pending.back());
        pending.pop_back();
        for (auto each = first; each != last; ++each)
            reach(*each->second);
    }
    std::vector<SourceEdit> edits;
    for (const Declaration &declaration : outline.declarations()) {
        if (reached.contains(&declaration) || declaration.tokens.empty())
            continue;
        edits.push_back(
            {{{rangeBetween(declaration.tokens.front().begin, declaration.tokens.back().end)}}});
    }
    return edits;
}

std::vector<SourceEdit> directiveEdits(std::string_view text, const std::vector<std::string> &roots)
{
    const std::vector<DirectiveLine> directives = directivesOf(text);
    std::set<std::string> used = namesInDirectives(directives);
    used.insert(roots.begin(), roots.end());
    const std::string code = bareCode(text);
    std::vector<SourceEdit> edits;
    for (const DirectiveLine &directive : directives) {
        const std::string name = firstWordOf(directive);
        const bool isMacro = directive.name == "define" || directive.name == "undef";
        if (isMacro ? !used.contains(name) && findToken(code, name) == code.npos
                    : directive.name == "pragma" || directive.name == "include")
            edits.push_back({{deletionOf(directive)}});
    }
    return edits;
}

std::vector<SourceEdit> expansionEdits(std::string_view text)
{
    const std::vector<DirectiveLine> directives = directivesOf(text);
    const std::vector<DirectiveLine> macros =
        filtered(directives, [](const DirectiveLine &each) { return each.name == "define"; });
    const std::set<std::string> nested = namesInDirectives(directives);
    const std::string code = bareCode(text);
    std::vector<SourceEdit> edits;
    std::vector<TextRange> expanded;
    for (const DirectiveLine &macro : macros) {
        const std::string name = firstWordOf(macro);
        if (nested.contains(name) || macro.rest.find('#') != std::string::npos ||
            std::ranges::count(macros, name, firstWordOf) > 1)
            continue;
        SourceEdit edit{{deletionOf(macro)}};
        std::size_t bytes = 0;
        for (std::size_t at = macro.range.end;
             bytes <= mostExpandedBytes && (at = findToken(code, name, at)) != code.npos;
             at = edit.cuts.back().range.end) {
            TextRange use = rangeBetween(at, at + name.size());
            const std::optional<std::string> body = expansionAt(macro, text, code, use.end);
            // A use in another macro's argument has to wait until that macro has been expanded.
            const bool isFree = std::ranges::none_of(
                expanded, [&](TextRange other) { return overlap(other, use); });
            bytes += body && isFree ? body->size() : mostExpandedBytes + 1;
            edit.cuts.push_back({use, body.value_or("")});
        }
        if (bytes > mostExpandedBytes)
            continue;
        append(expanded, mapped(edit.cuts, &Cut::range));
        edits.push_back(std::move(edit));
    }
    return edits;
}

} // namespace kwb
