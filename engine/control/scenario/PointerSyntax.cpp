#include "control/scenario/PointerSyntax.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Syntax.h"

#include <charconv>

namespace kwb {
namespace {

/// The items of "name(a, b)". `form` shows the notation, and `count` is 0 for any number of items.
std::optional<std::vector<std::string>> callItems(std::string_view text, std::string_view form,
                                                  std::size_t count)
{
    text = trimmed(text);
    const std::size_t inside = form.find('(') + 1;
    if (!text.starts_with(form.substr(0, inside)))
        return std::nullopt;
    const std::vector<std::string> items = splitList(text.substr(inside, text.size() - inside - 1));
    if (!text.ends_with(')') || (count > 0 && items.size() != count))
        throw InputError("write '{}' as {}", text.substr(0, 60), form);
    return items;
}

std::string bytesOfHex(std::string digits)
{
    std::erase_if(digits, [](unsigned char c) { return std::isspace(c) != 0; });
    if (digits.empty() || digits.size() % 2 != 0)
        throw InputError("hex() needs two digits for each byte, but has {}",
                         countText(std::ssize(digits), "digit"));
    if (std::ssize(digits) > 2 * maxRawValueBytes)
        throw InputError("a value has at most {}", bytesText(maxRawValueBytes));
    std::string bytes;
    for (std::size_t at = 0; at < digits.size(); at += 2) {
        std::uint8_t byte = 0;
        const char *end = digits.data() + at + 2;
        if (std::from_chars(end - 2, end, byte, 16).ptr != end)
            throw InputError("'{}' is not a byte in hexadecimal digits", digits.substr(at, 2));
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

InputError unknownTarget(const std::string &name, const ScenarioBody &body)
{
    return InputError("unknown buffer '{}'{}", name.substr(0, 60),
                      suggestion(name, namesOf(body.buffers)));
}

} // namespace

AmountSyntax AmountSyntax::parse(std::string_view text)
{
    const auto items = callItems(text, "bytes(COUNT)", 1);
    return {items ? items->front() : std::string(trimmed(text)), items.has_value()};
}

std::optional<AddressSyntax> AddressSyntax::parse(std::string_view text, const ScenarioBody &body)
{
    const std::string name = bufferNameIn(text);
    const bool isBuffer = findNamed(body.buffers, name) != nullptr;
    if (const auto items = callItems(text, "sub(BUFFER, FIRST, COUNT)", 3)) {
        if (!isBuffer)
            throw unknownTarget(name, body);
        return AddressSyntax{name, AmountSyntax::parse((*items)[1]),
                             AmountSyntax::parse((*items)[2])};
    }
    const std::size_t plus = text.find('+');
    // A define may have the name of a buffer, and is then meant in a sum.
    if (isBuffer && plus == text.npos)
        return AddressSyntax{name};
    if (isBuffer && !findNamed(body.defines, name))
        return AddressSyntax{name, AmountSyntax::parse(text.substr(plus + 1))};
    if (trimmed(text) == "null" && !findNamed(body.let, "null") && !findNamed(body.defines, "null"))
        return AddressSyntax();
    return std::nullopt;
}

StoredPointerSyntax StoredPointerSyntax::parse(std::string_view text, const ScenarioBody &body)
{
    const std::vector<std::string> parts = splitList(text);
    const std::size_t colon = parts[0].find(':');
    if (colon == std::string::npos)
        throw InputError("write '{}' as OFFSET: BUFFER, such as '16: data + bytes(256)'",
                         text.substr(0, 60));
    const std::string targetText = parts[0].substr(colon + 1);
    const std::optional<AddressSyntax> target = AddressSyntax::parse(targetText, body);
    if (!target)
        throw unknownTarget(bufferNameIn(targetText), body);
    if (target->size)
        throw InputError("a stored pointer has no size, so write BUFFER + FIRST for sub()");
    StoredPointerSyntax pointer{parts[0].substr(0, colon), *target};
    for (const std::string_view part : std::span(parts).subspan(1)) {
        const std::size_t equals = part.find('=');
        const std::string_view key = trimmed(part.substr(0, equals));
        if (equals == part.npos || (key != "count" && key != "stride" && key != "step"))
            throw InputError("'{}' is none of count = , stride = and step = ", part.substr(0, 60));
        std::string &value = key == "count"    ? pointer.count
                             : key == "stride" ? pointer.stride
                                               : pointer.step;
        value = trimmed(part.substr(equals + 1));
    }
    return pointer;
}

std::vector<std::string> StoredPointerSyntax::expressions() const
{
    return {at, target.offset.value_or(AmountSyntax()).expression, count, stride, step};
}

std::optional<RawValueSyntax> RawValueSyntax::parse(std::string_view text, const ScenarioBody &body)
{
    const auto items = callItems(text, "hex(DIGITS)", 0);
    if (!items)
        return std::nullopt;
    RawValueSyntax value{bytesOfHex(items->front())};
    for (const std::string &item : std::span(*items).subspan(1))
        value.pointers.push_back(StoredPointerSyntax::parse(item, body));
    return value;
}

std::optional<std::string> chainLengthIn(std::string_view text)
{
    const auto items = callItems(text, "chain(LENGTH)", 1);
    return items ? std::optional(items->front()) : std::nullopt;
}

std::optional<std::vector<std::string>> expressionsInPointerArgument(std::string_view text,
                                                                     const ScenarioBody &body)
{
    if (const auto address = AddressSyntax::parse(text, body))
        return std::vector{address->offset.value_or(AmountSyntax()).expression,
                           address->size.value_or(AmountSyntax()).expression};
    if (const auto length = chainLengthIn(text))
        return std::vector{*length};
    if (const auto value = RawValueSyntax::parse(text, body)) {
        std::vector<std::string> expressions;
        for (const StoredPointerSyntax &pointer : value->pointers)
            append(expressions, pointer.expressions());
        return expressions;
    }
    if (trimmed(text).starts_with("local("))
        return std::vector{AmountSyntax::parse(ArgumentSyntax::parse(text).values[0]).expression};
    return std::nullopt;
}

std::string bufferNameIn(std::string_view argument)
{
    argument = trimmed(argument);
    constexpr std::string_view sub = "sub(";
    return std::string(trimmed(argument.starts_with(sub)
                                   ? argument.substr(sub.size(), argument.find(',') - sub.size())
                                   : argument.substr(0, argument.find('+'))));
}

bool isArgumentLabel(std::string_view text)
{
    return isIdentifier(text.substr(0, text.find('.'))) && !text.ends_with('.') &&
           std::ranges::all_of(
               text, [](char c) { return isWordCharacter(c) || c == '.' || c == '[' || c == ']'; });
}

const std::string &labelOf(const Binding &argument)
{
    return argument.name.empty() ? argument.value.text : argument.name;
}

std::vector<std::size_t> parameterPositionsOf(const std::vector<Binding> &arguments)
{
    std::vector<std::size_t> positions;
    std::string parameter;
    for (const Binding &argument : arguments) {
        const std::size_t dot = argument.name.find('.');
        const bool continues = !positions.empty() && dot != std::string::npos &&
                               argument.name.substr(0, dot) == parameter;
        positions.push_back(positions.empty() ? 0 : positions.back() + (continues ? 0 : 1));
        parameter = labelOf(argument).substr(0, dot);
    }
    return positions;
}

std::size_t parameterCountOf(const std::vector<Binding> &arguments)
{
    return arguments.empty() ? 0 : parameterPositionsOf(arguments).back() + 1;
}

} // namespace kwb
