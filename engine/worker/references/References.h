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

/// Adds numbers of `limbs` 64-bit limbs each with GMP, modulo their width. They come in order, in
/// pieces that may end inside a number.
class BigAdder
{
public:
    explicit BigAdder(std::int64_t limbs) : m_limbs(limbs) {}

    void add(std::span<char> sum, std::span<const char> addend);

private:
    std::int64_t m_limbs;
    std::int64_t m_done = 0; ///< limbs of the number in hand
    bool m_carry = false;
};

} // namespace kwb
