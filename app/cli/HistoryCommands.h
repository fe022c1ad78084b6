#pragma once

#include "Options.h"
#include "control/history/History.h"

// The commands that start no worker. They throw InputError.

namespace kwb {

ExitStatus listHistory(const Options &options, History &history);
ExitStatus exportRun(const Options &options, History &history,
                     const std::filesystem::path &binFolder);
ExitStatus compareStoredRuns(const Options &options, History &history,
                             const std::filesystem::path &binFolder);

} // namespace kwb
