#pragma once

#include "control/watch/LaunchLog.h"
#include "control/watch/WatchReport.h"

// The files that describe a watched program. The functions throw InputError.

namespace kwb {

std::string toJson(const WatchReport &report);
/// Writes CSV with a row for each launch.
void saveLaunchesCsv(const std::filesystem::path &path, const WatchReport &report, LaunchLog &log);
/// Writes the launches in the Trace Event format, which Perfetto and chrome://tracing open.
void saveLaunchTrace(const std::filesystem::path &path, const WatchReport &report, LaunchLog &log);

} // namespace kwb
