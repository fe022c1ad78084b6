#pragma once

#include "common/model/DataType.h"

// Parsers for the numbers and durations that users type. The InputErrors that they throw say how to
// write the value correctly.

namespace kwb {

/// Holds any signed or unsigned 64-bit value.
using WideInteger = __int128_t;

/// Parses an integer like "1e9", "8.2M", "85 million" or "4Ki" exactly, without floating point.
/// Returns nothing if the text does not have this form.
std::optional<std::int64_t> parseWholeNumber(std::string_view text);
/// Like parseWholeNumber(), for values up to 2^64.
std::optional<WideInteger> parseWideNumber(std::string_view text);

/// Parses a non-integer literal like "0.5", "-1e-3f", "inf" or "nan". Returns nothing otherwise.
std::optional<double> parseDecimal(std::string_view text);

/// Parses the values that an expression cannot hold: decimals, and integers from 2^63 to 2^64 - 1.
std::optional<Number> parseLiteral(std::string_view text);

/// Parses a duration like "50ms", "2 s" or "1min". Returns nothing for "off".
std::optional<Milliseconds> parseDuration(std::string_view text);

} // namespace kwb
