#pragma once

#include "common/protocol/Messages.h"

namespace kwb {

/// Follows one point through its overruns: starts it again with smaller chunks where one overran,
/// until it finishes or a single work-group is to blame.
class TimeoutTriage
{
public:
    /// Each retry costs a watchdog's time and, on some machines, a driver reset, so they are few
    /// and steep: five take a chunk of 30 million groups down to one.
    static constexpr std::size_t maxRetries = 5;
    static constexpr std::int64_t shrinkFactor = 32;

    TimeoutTriage(const Device &device, MeasureOptions options);

    /// For the next attempt.
    const MeasureOptions &options() const { return m_options; }
    /// The point's result, or nothing if it is to be tried again.
    std::optional<Point> judge(std::int64_t n, Reply reply);

private:
    std::int64_t m_computeUnits;
    MeasureOptions m_options;
};

} // namespace kwb
