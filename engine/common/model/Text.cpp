#include "common/model/Text.h"

#include "common/platform/System.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kwb {
namespace {

std::string withCommas(std::string digits)
{
    const std::size_t sign = digits.starts_with('-') ? 1 : 0;
    for (std::size_t end = digits.size(); end > sign + 3; end -= 3)
        digits.insert(end - 3, 1, ',');
    return digits;
}

struct Unit {
    double size;
    const char *suffix;
};

/// Formats `value` with three significant digits, in the largest unit in which it is at least 1.
/// `units` must be in descending order.
std::string inUnits(double value, std::initializer_list<Unit> units)
{
    const Unit *unit = std::find_if(units.begin(), units.end() - 1,
                                    [&](const Unit &each) { return value >= 0.9995 * each.size; });
    const double scaled = value / unit->size;
    return scaled >= 999.5 ? withCommas(fmt::format("{:.0f}", scaled)) + unit->suffix
                           : fmt::format("{:.3g}{}", scaled, unit->suffix);
}

std::size_t editDistance(std::string_view a, std::string_view b)
{
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string digitGrouped(std::int64_t value)
{
    return withCommas(std::to_string(value));
}

std::string digitGrouped(const Number &value)
{
    if (!std::isfinite(toDouble(value)))
        return toText(value);
    return std::holds_alternative<double>(value) ? fmt::format("{:.7g}", toDouble(value))
                                                 : withCommas(toText(value));
}

std::string approximateText(double value)
{
    if (value >= 1e15)
        return fmt::format("{:.2e}", value);
    if (value >= 999'500)
        return inUnits(value, {{1e12, " trillion"}, {1e9, " billion"}, {1e6, " million"}});
    const double step = std::pow(10.0, std::max(0.0, std::floor(std::log10(value)) - 2));
    return digitGrouped(static_cast<std::int64_t>(std::round(value / step) * step));
}

std::string timeText(Milliseconds time)
{
    if (time < std::chrono::seconds(120))
        return inUnits(time.count(), {{1e3, " s"}, {1, " ms"}, {1e-3, " µs"}});
    const double seconds = std::round(time.count() / 1000);
    if (seconds < 3600)
        return fmt::format("{} min {} s", std::floor(seconds / 60), std::fmod(seconds, 60));
    return inUnits(seconds, {{86'400, " days"}, {3600, " h"}});
}

std::string bytesText(std::int64_t bytes)
{
    if (bytes == std::numeric_limits<std::int64_t>::max())
        return "over 8 EiB";
    return inUnits(static_cast<double>(bytes), {{0x1p60, " EiB"},
                                                {0x1p50, " PiB"},
                                                {0x1p40, " TiB"},
                                                {0x1p30, " GiB"},
                                                {0x1p20, " MiB"},
                                                {0x1p10, " KiB"},
                                                {1, " bytes"}});
}

std::string countText(std::int64_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", digitGrouped(count), noun, count == 1 ? "" : "s");
}

std::string extentText(const Extent &extent, int dimensions)
{
    std::string text = digitGrouped(extent[0]);
    for (int d = 1; d < dimensions; ++d)
        text += " x " + digitGrouped(extent[d]);
    return text;
}

std::string workItemText(const Extent &id)
{
    if (id[2] != 0)
        return fmt::format("({}, {}, {})", id[0], id[1], id[2]);
    return id[1] != 0 ? fmt::format("({}, {})", id[0], id[1]) : digitGrouped(id[0]);
}

std::string uuidText(std::span<const std::byte, 16> bytes)
{
    std::string text = "GPU";
    for (std::size_t i = 0; i < bytes.size(); ++i)
        text += fmt::format("{}{:02x}", i != 2 && i <= 10 && i % 2 == 0 ? "-" : "",
                            static_cast<int>(bytes[i]));
    return text;
}

std::string shellQuoted(std::string_view word)
{
    return isWindows() ? windowsQuoted(word) : posixQuoted(word);
}

std::string windowsQuoted(std::string_view word)
{
    const auto isPlain = [](char c) {
        return isWordCharacter(c) || std::string_view("-./:+\\").find(c) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return std::string(word);
    // Backslashes are doubled only in front of a quotation mark.
    std::string quoted = "\"";
    std::size_t backslashes = 0;
    for (const char c : word) {
        quoted.append(c == '"' ? backslashes + 1 : 0, '\\') += c;
        backslashes = c == '\\' ? backslashes + 1 : 0;
    }
    return quoted.append(backslashes, '\\') + '"';
}

std::string posixQuoted(std::string_view word)
{
    const auto isPlain = [](char c) {
        return isWordCharacter(c) || std::string_view("-./:,+@").find(c) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return std::string(word);
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? R"('\'')" : std::string(1, c);
    return quoted + '\'';
}

std::string joined(std::span<const std::string> parts, std::string_view separator)
{
    std::string text;
    for (const std::string &part : parts) {
        if (&part != parts.data())
            text += separator;
        text += part;
    }
    return text;
}

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lowered(std::string_view text)
{
    std::string result(text);
    for (char &c : result) {
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

std::vector<std::string_view> linesOf(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
    }
    return lines;
}

bool isIdentifier(std::string_view text)
{
    return !text.empty() && (text[0] < '0' || text[0] > '9') &&
           std::ranges::all_of(text, isWordCharacter);
}

std::string suggestion(std::string_view word, std::span<const std::string> known)
{
    constexpr std::size_t longestCompared = 100;
    constexpr std::size_t mostListed = 20;
    const std::string wanted = lowered(word.substr(0, longestCompared));
    const std::string *closest = nullptr;
    std::size_t best = std::min(wanted.size(), wanted.size() / 4 + 2);
    for (const std::string &candidate : known) {
        const std::size_t distance = editDistance(wanted, lowered(candidate));
        if (distance < best) {
            best = distance;
            closest = &candidate;
        }
    }
    if (closest)
        return fmt::format("; did you mean '{}'?", *closest);
    if (known.empty())
        return "; there are none";
    return fmt::format("; expected one of: {}{}",
                       joined(known.first(std::min(known.size(), mostListed)), ", "),
                       known.size() > mostListed ? ", ..." : "");
}

} // namespace kwb
