#include "common/model/Tdr.h"

#include "common/model/Device.h"
#include "common/model/InputError.h"
#include "common/model/Plan.h"
#include "common/model/Text.h"

#include <algorithm>

namespace kwb {
namespace {

/// The time limit that a device's machine suggests. A very long TDR delay is not followed, because
/// every hang would cost that long.
Milliseconds watchdogFor(const Device &device)
{
    if (!device.tdr)
        return *MeasureOptions().watchdog;
    return std::min<Milliseconds>(device.tdr->delay * (isUnderTdr(device) ? 9 : 10) / 10,
                                  std::chrono::minutes(1));
}

} // namespace

std::optional<Tdr>
Tdr::fromRegistry(const std::function<std::optional<std::uint32_t>(const char *)> &valueOf)
{
    enum Level : std::uint32_t { Off = 0, CrashAtOnce = 1, Recover = 3 };
    const std::uint32_t level = valueOf("TdrLevel").value_or(Recover);
    if (level == Off)
        return std::nullopt;
    Tdr tdr;
    if (const auto seconds = valueOf("TdrDelay"); seconds > 0U)
        tdr.delay = std::chrono::seconds(*seconds);
    if (const auto seconds = valueOf("TdrLimitTime"); seconds > 0U)
        tdr.limitTime = std::chrono::seconds(*seconds);
    if (const auto count = valueOf("TdrLimitCount"))
        tdr.limitCount = static_cast<int>(std::min<std::uint32_t>(*count, INT32_MAX));
    if (level == CrashAtOnce)
        tdr.limitCount = 0;
    return tdr;
}

bool isUnderTdr(const Device &device)
{
    return device.tdr && device.hasWatchdog != false;
}

Milliseconds automaticWatchdog(std::span<const Device> devices)
{
    // A device that is really reset decides, if there is one.
    const bool anyIsUnderTdr = std::ranges::any_of(devices, isUnderTdr);
    std::optional<Milliseconds> shortest;
    for (const Device &device : devices) {
        if (isUnderTdr(device) == anyIsUnderTdr)
            shortest = std::min(watchdogFor(device), shortest.value_or(Milliseconds::max()));
    }
    return shortest.value_or(watchdogFor({}));
}

std::optional<Milliseconds> forecastLimit(const Device &device,
                                          std::optional<Milliseconds> watchdog)
{
    const bool isStricter = watchdog && *watchdog < watchdogFor(device);
    return isUnderTdr(device) && !isStricter ? device.tdr->delay : watchdog;
}

void refuseResets(std::span<const Device> devices, std::optional<Milliseconds> watchdog)
{
    for (const Device &device : devices) {
        if (!isUnderTdr(device))
            continue;
        const Milliseconds safe = device.tdr->delay / 4;
        if (watchdog && *watchdog <= safe)
            continue;
        throw InputError(
            "This search makes launches longer until one fails, and after {} Windows {}. Save "
            "your work before you allow that, or search with a shorter watchdog.",
            timeText(device.tdr->delay),
            device.tdr->limitCount == 0
                ? "crashes, as its TDR settings allow no reset of " + device.name
                : "resets " + device.name +
                      ". The screen then freezes or goes black, and other programs that use the "
                      "GPU may crash")
            .withRemedies({{"limit", {{"allow-resets"}}},
                           {"limit", {{"watchdog", fmt::format("{:.0f}ms", safe.count())}}}});
    }
}

} // namespace kwb
