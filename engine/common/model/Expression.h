#pragma once

#include "common/model/Numbers.h"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

// Evaluates the integer expressions in a scenario, the file that says how to run a kernel. They
// have C's arithmetic, comparisons and ?:, with ^ as the power operator, and the functions
// ceil_div, isqrt, log2, min and max. A result has 64 bits, but the values on the way to it may
// have more, as in 2^64 - 1. Overflow and all other errors throw InputError.

namespace kwb {

inline constexpr int maxExpressionDepth = 64;
inline constexpr std::size_t maxExpressionLength = 4096;

/// Returns the value of a name in an expression. Throws InputError if the name is unknown.
using NameLookup = std::function<WideInteger(const std::string &)>;

std::int64_t evaluate(std::string_view expression, const NameLookup &lookup);
/// Like evaluate(), but the result may also be an unsigned value, up to 2^64 - 1.
Number evaluateNumber(std::string_view expression, const NameLookup &lookup);
/// Like evaluate(), for a part of a larger calculation.
WideInteger evaluateWide(std::string_view expression, const NameLookup &lookup);

/// Checks the syntax, and lists the names that the expression uses.
std::vector<std::string> namesIn(std::string_view expression);

} // namespace kwb
