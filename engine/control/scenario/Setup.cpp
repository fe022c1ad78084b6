#include "control/scenario/Setup.h"

#include "common/model/InputError.h"
#include "common/model/Numbers.h"
#include "common/model/Text.h"

namespace kwb {

std::optional<int> parseSamples(std::string_view text)
{
    constexpr int most = 100'000;
    if (trimmed(text).empty() || lowered(trimmed(text)) == "auto")
        return std::nullopt;
    const auto count = parseWholeNumber(trimmed(text));
    if (count < 1 || count > most)
        throw InputError("'{}' is not a whole number from 1 to {}", text,
                         grouped(std::int64_t{most}));
    return static_cast<int>(*count);
}

std::uint64_t parseSeed(std::string_view text)
{
    const auto seed = parseWholeNumber(trimmed(text));
    if (!seed)
        throw InputError("'{}' is not a whole number, 0 or more", text);
    return *seed;
}

MeasureOptions SettingTexts::parse() const
{
    MeasureOptions options;
    options.chunk = inContext("chunk", [&] { return parseDuration(chunk); });
    options.watchdog = inContext("watchdog", [&] { return parseDuration(watchdog); });
    options.samples = inContext("samples", [&] { return parseSamples(samples); });
    options.seed = inContext("seed", [&] { return parseSeed(seed); });
    return options;
}

} // namespace kwb
