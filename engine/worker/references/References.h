#pragma once

#include "common/model/DataType.h"

#include <primesieve/iterator.hpp>

#include <span>

// Reference results, computed on the host, against which a kernel's results are checked.

namespace kwb {

/// The numbers from `first` to `last`, with both ends. There are none if `first` is the larger.
struct Interval {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
};

std::int64_t primeCount(Interval interval);
std::optional<Number> largestPrime(Interval interval);

/// Lists the primes of an interval in ascending order, in pieces.
class PrimeLister
{
public:
    explicit PrimeLister(Interval interval) : m_primes(interval.first, interval.last) {}

    /// Fills `out` with 64-bit primes. The interval must have that many left.
    void writeNext(std::span<char> out);

private:
    primesieve::iterator m_primes;
};

/// Squares each scalar of `elements` in place, in its own type.
void squareEach(const DataType &type, std::span<char> elements);

/// Adds numbers of `limbs` 64-bit limbs with GMP, and drops the carry out of each number. The
/// numbers are passed in order, in pieces that may end inside a number.
class BigAdder
{
public:
    explicit BigAdder(std::int64_t limbs) : m_limbs(limbs) {}

    void add(std::span<char> sum, std::span<const char> addend);

private:
    std::int64_t m_limbs;
    std::int64_t m_limbsDone = 0; ///< limbs of the current number that have been added
    bool m_carry = false;
};

} // namespace kwb
