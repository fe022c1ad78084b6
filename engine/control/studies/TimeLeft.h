#pragma once

#include "common/model/Point.h"

namespace kwb {

/// Predicts the wall time of a series' points from the last two that finished.
class TimeLeft
{
public:
    void add(const Point &point, Milliseconds wallTime);
    std::optional<Milliseconds> predict(std::int64_t n) const;

private:
    struct Sample {
        double n;
        Milliseconds kernel;
        Milliseconds around; ///< transfers and checks
    };

    Milliseconds extrapolate(Milliseconds Sample::*part, double n) const;

    std::optional<Sample> m_before;
    std::optional<Sample> m_last;
    Milliseconds m_fixed = Milliseconds::max();
};

} // namespace kwb
