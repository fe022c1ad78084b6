#pragma once

#include "common/model/DataType.h"

#include <functional>
#include <span>

namespace kwb {

/// Compares a buffer with its expected contents, a block at a time.
///
/// Integers must be equal. A floating-point value may be off by the tolerance times the expected
/// magnitude. Near zero, cancellation leaves no relative accuracy, so the magnitude has a floor:
/// the largest expected magnitude seen so far, but at most 1. NaN equals NaN. A tolerance
/// of 0 demands identical bits. Any two values that differ by at most `maxDifference` count as
/// equal.
class Comparison
{
public:
    /// One scalar that differs from its expected value by more than `margin`.
    struct Mismatch {
        std::int64_t element = 0;
        Lane lane;
        Number actual;
        Number expected;
        double margin = 0;
    };

    static constexpr std::size_t mostKept = 64;

    Comparison(const DataType &type, std::optional<double> tolerance, double maxDifference = 0);

    /// Compares the next block, which starts at element `first` of the buffer. `onMismatch`, if
    /// given, gets the element of each mismatch.
    void add(std::int64_t first, std::span<const char> actual, std::span<const char> expected,
             const std::function<void(std::int64_t)> &onMismatch = {});

    /// compared() and mismatches() count scalars, so a float4 element counts four times.
    std::int64_t compared() const { return m_compared; }
    std::int64_t mismatches() const { return m_mismatches; }
    /// The first mismatches, at most `mostKept` of them.
    const std::vector<Mismatch> &first() const { return m_firstMismatches; }
    double tolerance(Scalar scalar) const;

private:
    double margin(Scalar scalar, double wanted) const;
    bool matches(Scalar scalar, const char *actual, const char *expected) const;

    std::int64_t m_stride;
    std::vector<Lane> m_lanes;
    std::optional<double> m_tolerance;
    double m_maxDifference;
    double m_magnitudeFloor = 0;
    std::int64_t m_compared = 0;
    std::int64_t m_mismatches = 0;
    std::vector<Mismatch> m_firstMismatches;
};

} // namespace kwb
