#pragma once

#include "control/results/Run.h"

namespace kwb {

enum class Change { Same, Faster, Slower, NowFails, NowPasses, BothFail };
template <>
inline constexpr std::array enumNames<Change> = {"same",      "faster",     "slower",
                                                 "now-fails", "now-passes", "both-fail"};

/// Two measurements at one n.
struct PointPair {
    int series = 0; ///< of the newer run
    const Point *baseline = nullptr;
    const Point *point = nullptr;
    std::optional<double> speedUp;
    /// By how much the slower must exceed the faster to count, in percent.
    std::optional<double> marginPercent;
    Change change = Change::Same;

    static PointPair of(const Point &baseline, const Point &point, DeviceType device);
    bool isRegression(double thresholdPercent) const;
};

/// At each n that both have. Series are matched by device and configuration, or failing that by
/// whichever of the two leaves no doubt. The result refers to the runs' points.
std::vector<PointPair> compareRuns(const Run &baseline, const Run &run);

/// "Faster at 3 of 5 sizes, by up to 1.9 times; the same at 2."
std::string comparisonText(const std::vector<PointPair> &pairs);
/// "1.52x", or "-"
std::string speedUpText(const PointPair &pair);

} // namespace kwb
