#pragma once

#include "common/model/DataType.h"

#include <span>

namespace kwb {

/// Compares a buffer with what it should hold, a block at a time.
///
/// Integers must be equal. A floating-point value may be off by the tolerance times the expected
/// magnitude. Values near zero, where cancellation leaves no relative accuracy, are measured
/// against the largest expected magnitude seen instead, or 1 if that is less. NaN equals NaN. A
/// tolerance of 0 asks for the same bits.
class Comparison
{
public:
    struct Mismatch {
        std::int64_t element = 0;
        Lane lane;
        Number actual;
        Number expected;
        double margin = 0;
    };

    static constexpr std::size_t mostKept = 64;

    Comparison(const DataType &type, std::optional<double> tolerance);

    void add(std::int64_t first, std::span<const char> actual, std::span<const char> expected);

    std::int64_t compared() const { return m_compared; }
    std::int64_t mismatches() const { return m_mismatches; }
    const std::vector<Mismatch> &first() const { return m_first; }
    double tolerance(Scalar scalar) const;

private:
    double margin(Scalar scalar, double wanted) const;
    bool matches(Scalar scalar, const char *actual, const char *expected) const;

    std::int64_t m_stride;
    std::vector<Lane> m_lanes;
    std::optional<double> m_tolerance;
    double m_scale = 0;
    std::int64_t m_compared = 0;
    std::int64_t m_mismatches = 0;
    std::vector<Mismatch> m_first;
};

} // namespace kwb
