#include "control/scenario/Syntax.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/ImageSyntax.h"
#include "control/scenario/Range.h"

#include <cctype>
#include <set>

namespace kwb {
namespace {

/// The items of "{a, b}" or "name(a, b)", where `opening` is "{" or "name(".
std::optional<std::vector<std::string>> itemsOf(std::string_view text, std::string_view opening)
{
    if (!text.starts_with(opening))
        return std::nullopt;
    const char closing = opening == "{" ? '}' : ')';
    if (!text.ends_with(closing))
        throw InputError("'{}' lacks its closing '{}'", text.substr(0, 60), closing);
    return splitList(text.substr(opening.size(), text.size() - opening.size() - 1));
}

/// A buffer's initial contents when they are written as a name, usually with arguments in
/// parentheses.
struct NamedFill {
    std::string name;
    FillKind kind;
    std::size_t arity;
    std::optional<std::vector<std::string>> defaults; ///< used if the arguments are left out
    std::string_view example;
};

} // namespace

std::vector<std::string> splitList(std::string_view text, char separator)
{
    std::vector<std::string> parts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at <= text.size(); ++at) {
        if (at == text.size() || (text[at] == separator && depth == 0)) {
            parts.emplace_back(trimmed(text.substr(start, at - start)));
            start = at + 1;
        } else if (text[at] == '(' || text[at] == '[' || text[at] == '{') {
            ++depth;
        } else if (text[at] == ')' || text[at] == ']' || text[at] == '}') {
            --depth;
        }
    }
    return parts;
}

bool isChoice(std::string_view text)
{
    return trimmed(text).starts_with('[') && trimmed(text).ends_with(']');
}

std::optional<std::vector<std::string>> choicesOf(std::string_view text)
{
    constexpr std::size_t maxValues = 1000;
    text = trimmed(text);
    if (!isChoice(text))
        return std::nullopt;
    std::vector<std::string> values;
    std::set<std::string> seen;
    const auto add = [&](const std::string &value) {
        if (values.size() == maxValues)
            throw InputError("a list has at most {} values", maxValues);
        if (!value.empty() && seen.insert(value).second)
            values.push_back(value);
    };
    for (const std::string &item : splitList(text.substr(1, text.size() - 2))) {
        if (item.find(':') == item.npos || std::isdigit(static_cast<unsigned char>(item[0])) == 0 ||
            item.find('?') != item.npos) {
            add(item);
            continue;
        }
        for (const std::int64_t value : Range::parse(item).values)
            add(std::to_string(value));
    }
    if (values.empty())
        throw InputError("the list is empty");
    return values;
}

FillSyntax FillSyntax::parse(std::string_view text)
{
    using Values = std::vector<std::string>;
    static const std::vector<NamedFill> named = {
        {"zero", FillKind::Constant, 0, Values{"0"}, "zero"},
        {"iota", FillKind::Iota, 1, Values{"0"}, "iota or iota(FIRST)"},
        {"random", FillKind::Random, 2, Values{"max(n, 1)"}, "random or random(LO, HI)"},
        {"runs", FillKind::Runs, 1, std::nullopt, "runs(LONGEST)"},
        {"rising", FillKind::Rising, 1, std::nullopt, "rising(STEP)"},
        {"shuffled", FillKind::Shuffled, 1, std::nullopt, "shuffled(COUNT)"},
        {"others", FillKind::Others, 2, std::nullopt, "others(ITEMS, EACH)"},
        {"primes", FillKind::Primes, 1, std::nullopt, "primes(UP_TO)"},
        {"coprimes", FillKind::Coprimes, 1, std::nullopt, "coprimes(MODULUS)"}};

    text = trimmed(text);
    if (text.starts_with('@'))
        return {FillKind::Data, {std::string(text.substr(1))}};
    if (auto items = itemsOf(text, "{"))
        return {FillKind::List, std::move(*items)};

    const std::string_view name = trimmed(text.substr(0, text.find('(')));
    const NamedFill *fill = findNamed(named, name);
    if (!fill)
        return {FillKind::Constant, {std::string(text)}};
    if (name == text && fill->defaults)
        return {fill->kind, *fill->defaults};
    const auto items = itemsOf(trimmed(text.substr(name.size())), "(");
    if (!items || items->size() != fill->arity)
        throw InputError("write this fill as {}", fill->example);
    return {fill->kind, *items};
}

ArgumentSyntax ArgumentSyntax::parse(std::string_view text)
{
    text = trimmed(text);
    if (const auto sampler = parseSamplerArgument(text))
        return {.kind = ArgumentKind::Sampler, .sampler = *sampler};
    if (auto items = itemsOf(text, "local(")) {
        if (items->size() != 1)
            throw InputError("write local memory as local(COUNT)");
        return {ArgumentKind::LocalMemory, std::move(*items)};
    }
    return {ArgumentKind::Value, itemsOf(text, "{").value_or(std::vector{std::string(text)})};
}

std::string interpolate(std::string_view text,
                        const std::function<std::string(const std::string &)> &valueOf)
{
    std::string result;
    for (std::size_t close = 0; (close = text.find('}')) != text.npos;
         text.remove_prefix(close + 1)) {
        const std::size_t open = text.rfind('{', close);
        const std::string inside(open == text.npos ? "" : text.substr(open + 1, close - open - 1));
        if (trimmed(inside).empty() || splitList(inside).size() > 1 ||
            inside.find(';') != inside.npos)
            result += text.substr(0, close + 1);
        else
            result.append(text.substr(0, open)).append(valueOf(inside));
    }
    return result.append(text);
}

} // namespace kwb
