#pragma once

#include "control/studies/Series.h"

#include <algorithm>
#include <cmath>

namespace kwb {

/// The bandwidth and arithmetic rate that a kernel reached at one size. A rate is known only if the
/// kernel's bytes or operations were stated by the user, or counted by a profile.
struct Rates {
    std::optional<double> gigabytesPerSecond;
    std::optional<double> gigaflops;
    /// The larger of the two rates' shares of the device's peak rates.
    std::optional<double> percentOfPeak;
    bool isBoundByMemory = false; ///< the bandwidth has the larger share

    /// The most GB/s that the point's mix of reads and writes can reach. That is the rate of
    /// copying if there are as many of each. An uneven mix may be faster, up to the rate of its
    /// larger part alone.
    static std::optional<double> bandwidthPeak(const Point &point, const Peaks &peaks)
    {
        const auto &read = peaks.gigabytesPerSecond;
        const auto &write = peaks.writeGigabytesPerSecond;
        const auto &copy = peaks.copyGigabytesPerSecond;
        const WorkAmount &work = point.work;
        if (!read || !write || !copy || !work.bytesWritten || !(work.bytes > 0))
            return std::max({read, write, copy});
        const double written =
            static_cast<double>(*work.bytesWritten) / static_cast<double>(*work.bytes);
        if (std::abs(written - 0.5) <= 0.05)
            return copy;
        return std::max(copy, written < 0.5 ? read : write);
    }

    /// The most GFLOP/s that the point's mix of single and double precision can reach.
    static std::optional<double> arithmeticPeak(const Point &point, const Peaks &peaks)
    {
        const WorkAmount &work = point.work;
        if (!(work.doubleOperations > 0) || !(work.operations > 0))
            return peaks.gigaflops;
        if (!peaks.gigaflops || !peaks.doubleGigaflops)
            return std::nullopt;
        const double doubleShare = std::min(1.0, static_cast<double>(*work.doubleOperations) /
                                                     static_cast<double>(*work.operations));
        return 1 / (doubleShare / *peaks.doubleGigaflops + (1 - doubleShare) / *peaks.gigaflops);
    }

    static Rates of(const Point &point, const Peaks &peaks)
    {
        Rates rates;
        const auto billionsPerSecond = [&](std::optional<std::int64_t> count) {
            return count && point.timing && point.timing->kernel.count() > 0
                       ? std::optional(static_cast<double>(*count) / point.timing->kernel.count() /
                                       1e6)
                       : std::nullopt;
        };
        const auto share = [](std::optional<double> rate, std::optional<double> peak) {
            return rate && peak ? 100 * *rate / *peak : 0;
        };
        rates.gigabytesPerSecond = billionsPerSecond(point.work.bytes);
        rates.gigaflops = billionsPerSecond(point.work.operations);
        const double memoryShare = share(rates.gigabytesPerSecond, bandwidthPeak(point, peaks));
        const double arithmeticShare = share(rates.gigaflops, arithmeticPeak(point, peaks));
        if (memoryShare > 0 || arithmeticShare > 0)
            rates.percentOfPeak = std::max(memoryShare, arithmeticShare);
        rates.isBoundByMemory = memoryShare > arithmeticShare;
        return rates;
    }
};

} // namespace kwb
