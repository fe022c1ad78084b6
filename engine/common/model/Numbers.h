#pragma once

#include "common/model/DataType.h"

// Single quantities as people type them. Each throws InputError with the way to write it.

namespace kwb {

/// "1e9", "8.2M", "85 million", "4Ki": exact, with no rounding through floating point.
/// Empty if the text is not of this form at all.
std::optional<std::int64_t> parseWholeNumber(std::string_view text);

/// "0.5", "-1e-3f", "inf", "nan": a literal that is not an integer. Empty for anything else.
std::optional<double> parseDecimal(std::string_view text);

/// A value that no expression can give: a decimal, or an integer from 2^63 to 2^64 - 1.
std::optional<Number> parseLiteral(std::string_view text);

/// "50ms", "2 s", "1min". Empty for "off".
std::optional<Milliseconds> parseDuration(std::string_view text);

} // namespace kwb
