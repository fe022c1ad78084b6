#pragma once

#include "common/model/Device.h"
#include "common/model/Finding.h"

// Parsers for the settings of a run, as users type them. Each throws InputError.

namespace kwb {

/// Reads how many timings to take at each size. Returns nothing for "auto", which takes as many as
/// the noise calls for.
std::optional<int> parseSamples(std::string_view text);
/// Reads the time limit of a launch on `devices`: a time, "off" or "auto".
std::optional<Milliseconds> parseWatchdog(std::string_view text,
                                          std::span<const Device> devices = {});
std::uint64_t parseSeed(std::string_view text);
/// Reads how many configurations tuning should try. Returns nothing for "all".
std::optional<std::int64_t> parseTries(std::string_view text);
/// Reads the number of worker processes that share a run.
int parseJobs(std::string_view text);
/// Reads "warm" or "cold".
bool isColdCache(std::string_view text);
/// Reads "on" or "off".
bool parseSwitch(std::string_view text);
/// The names of the statuses that count as failures.
std::vector<std::string> failureNames();
/// Reads the kind of failure to search for, which is one of failureNames(). Returns nothing for
/// "any".
std::optional<Status> parseTargetStatus(std::string_view text);
Milliseconds parseTimeBudget(std::string_view text);
/// Reads a size such as "4GiB" or "500 MB".
std::int64_t parseMemoryBudget(std::string_view text);

/// Tells the user how a range was read, such as "4 points, 1,000 to 1,000,000".
std::string rangeSummary(const std::string &text);

} // namespace kwb
