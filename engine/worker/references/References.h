#pragma once

#include "common/model/DataType.h"

#include <span>

// The host's own answers, which a kernel's results are checked against.

namespace kwb {

/// How many primes lie in [from, to].
std::int64_t primeCount(std::int64_t from, std::int64_t to);
std::optional<std::int64_t> largestPrime(std::int64_t from, std::int64_t to);
/// Squares each scalar of `elements` in place, in its own type.
void squareEach(const DataType &type, std::span<char> elements);

} // namespace kwb
