#pragma once

#include "control/studies/Series.h"

namespace kwb {

/// How near a point is to its device's ceilings, as far as the scenario states its work.
struct Rates {
    std::optional<double> gigabytesPerSecond;
    std::optional<double> gigaflops;
    /// Of the ceiling that binds: the larger of the two shares.
    std::optional<double> percentOfPeak;
    bool isBoundByMemory = false;

    static Rates of(const Point &point, const Peaks &peaks)
    {
        Rates rates;
        const auto perSecond = [&](std::optional<std::int64_t> count) {
            return count && point.timing && point.timing->kernel.count() > 0
                       ? std::optional(static_cast<double>(*count) / point.timing->kernel.count() /
                                       1e6)
                       : std::nullopt;
        };
        const auto share = [](std::optional<double> rate, std::optional<double> peak) {
            return rate && peak ? 100 * *rate / *peak : 0;
        };
        rates.gigabytesPerSecond = perSecond(point.work.bytes);
        rates.gigaflops = perSecond(point.work.operations);
        const double ofMemory = share(rates.gigabytesPerSecond, peaks.gigabytesPerSecond);
        const double ofArithmetic = share(rates.gigaflops, peaks.gigaflops);
        if (ofMemory > 0 || ofArithmetic > 0)
            rates.percentOfPeak = std::max(ofMemory, ofArithmetic);
        rates.isBoundByMemory = ofMemory > ofArithmetic;
        return rates;
    }
};

} // namespace kwb
