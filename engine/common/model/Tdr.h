#pragma once

#include "common/model/Units.h"

#include <functional>
#include <optional>
#include <span>
#include <string>

// Timeout Detection and Recovery (TDR) is the watchdog with which Windows resets a busy GPU.

namespace kwb {

struct Device;

/// A machine's TDR settings. The initial values are those of an unchanged Windows.
struct Tdr {
    Milliseconds delay{2000}; ///< how long a GPU may be busy before it is reset
    int limitCount = 5;       ///< Windows crashes after more resets than this in `limitTime`
    Milliseconds limitTime{60'000};

    /// Interprets the registry's values, which `valueOf` gives by name, such as "TdrDelay". Returns
    /// nothing if TDR is turned off.
    static std::optional<Tdr>
    fromRegistry(const std::function<std::optional<std::uint32_t>(const char *)> &valueOf);
    bool operator==(const Tdr &) const = default;
};

/// Whether TDR would reset the device. It does not watch a CPU, or a GPU in compute-only mode.
bool isUnderTdr(const Device &device);

/// The time limit of a launch if the user sets none. It is 2 s, which imitates Windows. On Windows
/// itself it follows the TDR delay, and is a little shorter on a device that TDR would reset.
Milliseconds automaticWatchdog(std::span<const Device> devices);

/// The time at which a forecast aims: the TDR delay of a device under TDR, unless the user's
/// watchdog is stricter, and else the watchdog.
std::optional<Milliseconds> forecastLimit(const Device &device,
                                          std::optional<Milliseconds> watchdog);

/// Throws InputError if a search for the limit would make Windows reset one of the devices. A
/// launch goes on after our watchdog has ended its worker, so only a far shorter watchdog is safe.
void refuseResets(std::span<const Device> devices, std::optional<Milliseconds> watchdog);

} // namespace kwb
