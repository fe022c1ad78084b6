#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

// C's integer arithmetic, comparisons and ?: on checked 64-bit values, with ^ as power and the
// functions ceil_div, isqrt, log2, min and max. Errors are thrown as InputError.

namespace kwb {

inline constexpr int maxExpressionDepth = 64;
inline constexpr std::size_t maxExpressionLength = 4096;

/// Gives a name's value, or throws.
using Lookup = std::function<std::int64_t(const std::string &)>;

std::int64_t evaluate(std::string_view expression, const Lookup &lookup);

/// Checks the syntax, and lists the names that the expression uses.
std::vector<std::string> namesIn(std::string_view expression);

} // namespace kwb
