#pragma once

#include "control/results/Run.h"

namespace kwb {

/// Writes a run as CSV (RFC 4180), with a row per point (one size n on one device). An unknown
/// value is an empty field.
std::string toCsv(const Run &run);
/// Writes CSV with a row for each timed pass. A pass is one run of all launches.
std::string samplesCsv(const Run &run);
/// Writes CSV with a row for each chunk (a separately submitted part of a launch) of each point's
/// median pass.
std::string chunksCsv(const Run &run);
/// A row for each source line of a profile.
std::string linesCsv(const Run &run);

/// Puts an apostrophe before text that a spreadsheet would take for a formula.
std::string escapeFormula(std::string_view text);

/// Makes text safe as a CSV field: escapes a formula, and adds quotes where they are needed.
std::string csvField(std::string_view raw);

} // namespace kwb
