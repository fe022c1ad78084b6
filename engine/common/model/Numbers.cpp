#include "common/model/Numbers.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace kwb {
namespace {

constexpr std::string_view decimalDigits = "0123456789";

/// Removes the longest prefix of `text` that consists of `characters`, and returns that prefix.
std::string_view take(std::string_view &text, std::string_view characters)
{
    const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(taken.size());
    return taken;
}

/// The factor that a suffix like "k" or "Mi" stands for.
struct Scale {
    int powerOfTen = 0;
    int powerOfTwo = 0;
};

const std::map<std::string, Scale, std::less<>> &scales()
{
    static const std::map<std::string, Scale, std::less<>> table = {
        {"", {}},           {"k", {3}},      {"thousand", {3}}, {"m", {6}},       {"million", {6}},
        {"g", {9}},         {"b", {9}},      {"bn", {9}},       {"billion", {9}}, {"t", {12}},
        {"trillion", {12}}, {"ki", {0, 10}}, {"mi", {0, 20}},   {"gi", {0, 30}},  {"ti", {0, 40}}};
    return table;
}

/// Removes an exponent like "e-3" from the front of `text` and returns its value, or 0 if absent.
int takeExponent(std::string_view &text)
{
    std::string_view rest = text;
    if (take(rest, "e").size() != 1)
        return 0;
    const std::string_view sign = take(rest, "+-");
    const std::string_view number = take(rest, decimalDigits);
    if (number.empty() || sign.size() > 1)
        return 0;
    text = rest;
    int exponent = 0;
    for (const char digit : number)
        exponent = std::min(exponent * 10 + (digit - '0'), 100'000);
    return sign == "-" ? -exponent : exponent;
}

} // namespace

std::optional<WideInteger> parseWideNumber(std::string_view text)
{
    const std::string lower = lowered(text);
    std::string_view rest = lower;
    std::string mantissa(take(rest, decimalDigits));
    std::int64_t exponent = 0;
    if (rest.starts_with('.')) {
        rest.remove_prefix(1);
        const std::string_view fraction = take(rest, decimalDigits);
        mantissa += fraction;
        exponent -= std::ssize(fraction);
    }
    exponent += takeExponent(rest);
    const auto scale = scales().find(trimmed(rest));
    if (mantissa.empty() || scale == scales().end())
        return std::nullopt;

    for (; mantissa.ends_with('0'); ++exponent)
        mantissa.pop_back();
    exponent += scale->second.powerOfTen;

    constexpr __int128_t ceiling = static_cast<__int128_t>(1) << 80;
    __int128_t value = 0;
    for (const char digit : mantissa)
        value = std::min(value * 10 + (digit - '0'), ceiling);
    value <<= scale->second.powerOfTwo;
    for (; value != 0 && exponent < 0; ++exponent, value /= 10) {
        if (value % 10 != 0)
            throw InputError("'{}' is not a whole number", text);
    }
    for (; value != 0 && value < ceiling && exponent > 0; --exponent)
        value *= 10;
    if (value > WideInteger{1} << 64)
        throw InputError("'{}' is too large for 64 bits", text);
    return value;
}

std::optional<std::int64_t> parseWholeNumber(std::string_view text)
{
    const std::optional<WideInteger> value = parseWideNumber(text);
    if (value && *value > std::numeric_limits<std::int64_t>::max())
        throw InputError("'{}' is too large: the limit is 2^63 - 1", text);
    return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

std::optional<double> parseDecimal(std::string_view text)
{
    std::string lower = lowered(trimmed(text));
    if (lower.starts_with('+'))
        lower.erase(0, 1);
    const bool suffixed = lower.ends_with('f') && !lower.ends_with("inf");
    const char *end = lower.data() + lower.size() - (suffixed ? 1 : 0);
    double value = 0;
    const auto [stop, error] = std::from_chars(lower.data(), end, value);
    if (error != std::errc() || stop != end)
        return std::nullopt;
    // A number like 1e6 is not returned, because it is an integer to parseWholeNumber().
    const bool whole = !suffixed && lower.find_first_of(".n") == std::string::npos &&
                       lower.find("e-") == std::string::npos && std::abs(value) < 0x1p63;
    return whole ? std::nullopt : std::optional(value);
}

std::optional<Number> parseLiteral(std::string_view text)
{
    const bool hex = text.starts_with("0x");
    std::uint64_t large = 0;
    const char *end = text.data() + text.size();
    const auto [stop, error] =
        std::from_chars(text.data() + (hex ? 2 : 0), end, large, hex ? 16 : 10);
    if (error == std::errc() && stop == end && large >> 63 != 0)
        return large;
    return parseDecimal(text);
}

std::optional<Milliseconds> parseDuration(std::string_view text)
{
    static const std::map<std::string, double, std::less<>> units = {
        {"ns", 1e-6}, {"us", 1e-3},    {"µs", 1e-3},     {"μs", 1e-3}, {"ms", 1},   {"s", 1e3},
        {"sec", 1e3}, {"second", 1e3}, {"seconds", 1e3}, {"min", 6e4}, {"h", 3.6e6}};
    const std::string lower = lowered(trimmed(text));
    if (lower == "off")
        return std::nullopt;

    double value = 0;
    const auto [stop, error] = std::from_chars(lower.data(), lower.data() + lower.size(), value);
    const std::string_view suffix = trimmed(std::string_view(lower).substr(stop - lower.data()));
    if (error == std::errc() && value > 0 && suffix.empty())
        throw InputError("'{0}' needs a unit: {0}ms or {0}s", lower);
    if (error == std::errc() && value <= 0)
        throw InputError("a time must be above zero; write 'off' for none");
    const auto unit = units.find(suffix);
    if (error != std::errc() || unit == units.end() || !std::isfinite(value))
        throw InputError("'{}' is not a time; write it like 50ms, 1.5s or off", text);
    if (Milliseconds(value * unit->second) > std::chrono::days(30))
        throw InputError("'{}' is over the limit of 30 days; write 'off' for none", text);
    return Milliseconds(value * unit->second);
}

} // namespace kwb
