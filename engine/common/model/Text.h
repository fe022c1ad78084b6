#pragma once

#include "common/model/DataType.h"

#include <concepts>
#include <span>

// String helpers, and the formatting of quantities for users. Nothing here depends on the locale.

namespace kwb {

/// Formats a number like "28,931,225".
std::string digitGrouped(std::int64_t value);
std::string digitGrouped(const Number &value);
/// Formats a number with three significant digits, like "203 million".
std::string approximateText(double value);
/// Formats a duration like "12.3 ms", "2 s" or "4 min 10 s".
std::string timeText(Milliseconds time);
/// Formats a size like "1.5 GiB".
std::string bytesText(std::int64_t bytes);
/// Formats a count with a singular or plural noun, like "1 chunk" or "2,000 chunks".
std::string countText(std::int64_t count, std::string_view noun);
/// Formats the first `dimensions` sizes like "16 x 16".
std::string extentText(const Extent &extent, int dimensions);
/// Formats a global id like "5" or "(5, 2)", without trailing zero coordinates.
std::string workItemText(const Extent &id);
/// Formats a device's UUID as nvidia-smi does: "GPU-" followed by hexadecimal digits.
std::string uuidText(std::span<const std::byte, 16> bytes);

std::string joined(std::span<const std::string> parts, std::string_view separator);
std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);
std::vector<std::string_view> linesOf(std::string_view text);
/// The lines would outlive a temporary string.
void linesOf(std::same_as<std::string> auto &&) = delete;
constexpr bool isWordCharacter(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
bool isIdentifier(std::string_view text);
// These functions quote `word` if it contains special characters.
std::string posixQuoted(std::string_view word);
/// For the command line of a Windows program, as typed in the Command Prompt.
std::string windowsQuoted(std::string_view word);
/// For this system's shell.
std::string shellQuoted(std::string_view word);

/// Returns the end of an "unknown name" message: "; did you mean 'x'?" if one of the `known` names
/// is close to `word`, and otherwise a list of the known names.
std::string suggestion(std::string_view word, std::span<const std::string> known);

template <class Enum>
std::vector<std::string> allNames()
{
    return {enumNames<Enum>.begin(), enumNames<Enum>.end()};
}

/// Collects the `name` member of each item.
template <class Items>
std::vector<std::string> namesOf(const Items &items)
{
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const auto &item : items)
        names.push_back(item.name);
    return names;
}

/// Returns the first item whose `name` member equals `name`, or null.
template <class Items>
auto *findNamed(Items &items, std::string_view name)
{
    for (auto &item : items) {
        if (item.name == name)
            return &item;
    }
    return static_cast<decltype(items.data())>(nullptr);
}

} // namespace kwb
