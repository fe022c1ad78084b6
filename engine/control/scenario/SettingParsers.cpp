#include "control/scenario/SettingParsers.h"

#include "common/model/InputError.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"
#include "control/scenario/Setup.h"

namespace kwb {

std::optional<int> parseSamples(std::string_view text)
{
    constexpr int maxSamples = 100'000;
    if (trimmed(text).empty() || lowered(trimmed(text)) == "auto")
        return std::nullopt;
    const auto count = parseWholeNumber(trimmed(text));
    if (count < 1 || count > maxSamples)
        throw InputError("'{}' is not a whole number from 1 to {}", text,
                         digitGrouped(std::int64_t{maxSamples}));
    return static_cast<int>(*count);
}

std::optional<Milliseconds> parseWatchdog(std::string_view text, std::span<const Device> devices)
{
    return lowered(trimmed(text)) == "auto" ? automaticWatchdog(devices) : parseDuration(text);
}

std::uint64_t parseSeed(std::string_view text)
{
    const auto seed = parseWholeNumber(trimmed(text));
    if (!seed)
        throw InputError("'{}' is not a whole number, 0 or more", text);
    return *seed;
}

std::optional<std::int64_t> parseTries(std::string_view text)
{
    if (trimmed(text).empty() || lowered(trimmed(text)) == "all")
        return std::nullopt;
    if (const auto count = parseWholeNumber(trimmed(text)); count >= 1)
        return count;
    throw InputError("'{}' is neither a number of configurations nor 'all'", text);
}

int parseJobs(std::string_view text)
{
    const auto count = parseWholeNumber(trimmed(text));
    if (count < 1 || count > Setup::maxJobs)
        throw InputError("'{}' is not a number of workers from 1 to {}", text, Setup::maxJobs);
    return static_cast<int>(*count);
}

bool isColdCache(std::string_view text)
{
    const std::string kind = lowered(trimmed(text));
    if (kind != "warm" && kind != "cold")
        throw InputError("the cache is warm or cold, not '{}'", text);
    return kind == "cold";
}

bool parseSwitch(std::string_view text)
{
    const std::string state = lowered(trimmed(text));
    if (state != "on" && state != "off")
        throw InputError("'{}' is neither on nor off", text);
    return state == "on";
}

std::vector<std::string> failureNames()
{
    std::vector<std::string> names = allNames<Status>();
    std::erase_if(names, [](const auto &name) { return !isFailure(*fromName<Status>(name)); });
    return names;
}

std::optional<Status> parseTargetStatus(std::string_view text)
{
    const std::string name = lowered(trimmed(text));
    if (name == "any")
        return std::nullopt;
    if (const auto status = fromName<Status>(name); status && isFailure(*status))
        return status;
    throw InputError("'{}' is not a kind of failure{}", text, suggestion(name, failureNames()));
}

Milliseconds parseTimeBudget(std::string_view text)
{
    if (const auto time = parseDuration(text))
        return *time;
    throw InputError("a diagnosis needs a time to stop at, such as 10min");
}

std::int64_t parseMemoryBudget(std::string_view text)
{
    std::string number(trimmed(text));
    std::erase(number, ' ');
    if (number.ends_with('B') || number.ends_with('b'))
        number.pop_back();
    const auto bytes = parseWholeNumber(number);
    if (bytes < std::int64_t{1'000'000})
        throw InputError("'{}' is not a size of 1 MB or more; write it like 4GiB or 500MB", text);
    return *bytes;
}

std::string rangeSummary(const std::string &text)
{
    const Range range = Range::parse(text);
    if (!range.note.empty())
        return range.note;
    if (range.openEnded)
        return fmt::format("From {} until a point takes 1 s", digitGrouped(range.values.front()));
    if (range.values.size() == 1)
        return "n = " + digitGrouped(range.values.front());
    return fmt::format("{}, {} to {}", countText(std::ssize(range.values), "point"),
                       digitGrouped(range.values.front()), digitGrouped(range.values.back()));
}

} // namespace kwb
