#pragma once

#include "control/results/Run.h"

namespace kwb {

/// RFC 4180, a row per point. What is not known is an empty field.
std::string toCsv(const Run &run);

/// Puts an apostrophe before text that a spreadsheet would take for a formula.
std::string defused(std::string_view text);

/// Defused, and quoted if need be.
std::string csvField(std::string_view raw);

} // namespace kwb
