#include "worker/references/Comparison.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kwb {

Comparison::Comparison(const DataType &type, std::optional<double> tolerance, double maxDifference)
    : m_stride(type.size), m_lanes(type.lanes()), m_tolerance(tolerance),
      m_maxDifference(maxDifference)
{}

double Comparison::tolerance(Scalar scalar) const
{
    if (!isFloating(scalar))
        return 0;
    if (scalar == Scalar::BFloat16)
        return m_tolerance.value_or(5e-2);
    const double forFloats = scalar == Scalar::Half ? 1e-2 : 1e-5;
    return m_tolerance.value_or(scalar == Scalar::Double ? 1e-12 : forFloats);
}

void Comparison::add(std::int64_t first, std::span<const char> actual,
                     std::span<const char> expected,
                     const std::function<void(std::int64_t)> &onMismatch)
{
    const std::int64_t elements = std::ssize(actual) / m_stride;
    m_compared += elements * std::ssize(m_lanes);

    const bool floating = std::ranges::any_of(m_lanes, isFloating, &Lane::scalar);
    for (std::int64_t i = 0; i < elements && m_magnitudeFloor < 1 && floating; ++i) {
        for (const Lane &lane : m_lanes) {
            const double size =
                std::abs(toDouble(load(lane.scalar, &expected[i * m_stride + lane.offset])));
            if (isFloating(lane.scalar) && std::isfinite(size))
                m_magnitudeFloor = std::clamp(size, m_magnitudeFloor, 1.0);
        }
    }
    if (std::ranges::equal(actual, expected))
        return;

    for (std::int64_t i = 0; i < elements; ++i) {
        for (const Lane &lane : m_lanes) {
            const std::int64_t at = i * m_stride + lane.offset;
            if (matches(lane.scalar, &actual[at], &expected[at]))
                continue;
            if (onMismatch)
                onMismatch(first + i);
            if (++m_mismatches > std::int64_t{mostKept})
                continue;
            const Number wanted = load(lane.scalar, &expected[at]);
            m_firstMismatches.push_back({first + i, lane, load(lane.scalar, &actual[at]), wanted,
                                         margin(lane.scalar, toDouble(wanted))});
        }
    }
}

bool Comparison::matches(Scalar scalar, const char *actual, const char *expected) const
{
    if (std::memcmp(actual, expected, sizeOf(scalar)) == 0)
        return true;
    if (tolerance(scalar) == 0 && m_maxDifference == 0)
        return false;
    if (!isFloating(scalar)) {
        // A double could not tell large integers apart.
        const auto exact = [scalar](const char *bytes) {
            return std::visit([](auto value) { return static_cast<__int128_t>(value); },
                              load(scalar, bytes));
        };
        return std::abs(static_cast<double>(exact(actual) - exact(expected))) <= m_maxDifference;
    }
    const double got = toDouble(load(scalar, actual));
    const double wanted = toDouble(load(scalar, expected));
    if (!std::isfinite(wanted))
        return std::isnan(wanted) && std::isnan(got);
    return std::abs(got - wanted) <= margin(scalar, wanted);
}

double Comparison::margin(Scalar scalar, double wanted) const
{
    return std::isfinite(wanted)
               ? std::max(m_maxDifference,
                          tolerance(scalar) * std::max(std::abs(wanted), m_magnitudeFloor))
               : 0;
}

} // namespace kwb
