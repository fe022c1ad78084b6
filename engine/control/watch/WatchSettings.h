#pragma once

#include "control/session/UserRequest.h"
#include "watch/channel/WatchEvents.h"

namespace kwb {

/// What to run under `kwb watch`, and what to catch.
struct WatchSettings {
    std::vector<std::string> command;
    std::filesystem::path folder;    ///< where the program starts; empty for the current folder
    std::filesystem::path outFolder; ///< empty for a new folder under the data directory
    std::vector<CatchReason> reasons;
    std::string chosenKernel; ///< empty if no launch was chosen
    std::int64_t chosenLaunch = 1;
    std::optional<Milliseconds> watchdog;
    std::int64_t maxCaptureBytes = 0;
    bool collectsOutput =
        false; ///< the program writes to a file, and not to this process's streams

    /// Reads a request whose command is "watch". Throws InputError, which names the option.
    static WatchSettings of(const UserRequest &request);
};

} // namespace kwb
