#pragma once

#include "control/scenario/Range.h"
#include "control/scenario/Scenario.h"

namespace kwb {

/// Empty for "auto": as many as the noise calls for.
std::optional<int> parseSamples(std::string_view text);
std::uint64_t parseSeed(std::string_view text);

/// The settings of a run as they are typed.
struct SettingTexts {
    std::string chunk = "50ms";
    std::string watchdog = "2s";
    std::string samples = "auto";
    std::string seed = "1";

    /// Throws InputError, starting with the setting's name.
    MeasureOptions parse() const;
};

/// All that a run needs. The command line and the window both make one of these.
struct Setup {
    Scenario scenario;
    std::vector<Device> devices;
    Range range;
    MeasureOptions options;
    bool keepBuffers = false; ///< so that the last point's can be read afterwards
};

} // namespace kwb
