#include "control/studies/Growth.h"

#include <algorithm>
#include <cmath>
#include <functional>

// Each point is the measurement at one size n. Only the largest sizes are fitted, because at small
// sizes the caches and a partly idle device follow other laws. Errors are measured relative to each
// time, as timing noise is relative too.

namespace kwb {
namespace {

constexpr std::size_t minPoints = 3;
constexpr std::size_t wantedPoints = 4;
constexpr double wantedTimeRatio = 30; ///< between the slowest and the fastest fitted point
constexpr double minTimeRatio = 3;
constexpr double maxScatter = 0.3;
constexpr double maxExponent = 8;
constexpr double maxExtrapolation = 1e5; ///< as a ratio of times

/// One measured time.
struct Sample {
    double n;
    double ms;
};

Milliseconds timeOfPass(const Point &point)
{
    return point.timing->kernel;
}

/// The time of one launch in one time step.
Milliseconds timeOfLaunch(const Point &point, std::size_t launch)
{
    const std::vector<LaunchTime> &launches = point.timing->launches;
    const auto steps = static_cast<double>(point.steps ? point.steps->count : 1);
    return launch < launches.size() ? launches[launch].time / steps : Milliseconds();
}

/// The positive times of the points, sorted with the largest n first.
template <class TimeOf>
std::vector<Sample> samplesOf(std::span<const Point> points, TimeOf timeOf)
{
    std::vector<Sample> samples;
    for (const Point &point : points) {
        const double ms = point.timing ? timeOf(point).count() : 0;
        if (ms > 0 && point.n > 0)
            samples.push_back({static_cast<double>(point.n), ms});
    }
    // A sweep's points usually rise already, and the window fits them many times a second.
    if (!std::ranges::is_sorted(samples, {}, &Sample::n))
        std::ranges::sort(samples, {}, &Sample::n);
    std::ranges::reverse(samples);
    return samples;
}

/// The samples to fit: those with the largest n, thinned out if there are very many.
std::vector<Sample> largestSizes(const std::vector<Sample> &samples)
{
    std::size_t count = std::min(samples.size(), wantedPoints);
    while (count < samples.size() && samples[0].ms < wantedTimeRatio * samples[count - 1].ms)
        ++count;

    constexpr std::size_t maxPoints = 200;
    std::vector<Sample> kept;
    for (std::size_t i = 0; i < count; i += 1 + count / maxPoints)
        kept.push_back(samples[i]);
    return kept;
}

/// A candidate fit, with times in milliseconds.
struct Fit {
    double overhead = 0;
    double atLargest = 0; ///< the time at the largest n, without the overhead
    double exponent = 0;
    double scatter = HUGE_VAL; ///< root mean square of log(fitted / measured)
};

/// Fits overhead and scale. For a fixed exponent the model is linear, so least squares has a closed
/// form.
Fit fitWithExponent(const std::vector<Sample> &samples, double exponent, double maxOverhead)
{
    const auto shape = [&](const Sample &s) { return std::pow(s.n / samples[0].n, exponent); };
    double uu = 0, uv = 0, vv = 0, su = 0, sv = 0;
    for (const Sample &sample : samples) {
        const double u = 1 / sample.ms;
        const double v = shape(sample) / sample.ms;
        uu += u * u, uv += u * v, vv += v * v, su += u, sv += v;
    }
    const double determinant = uu * vv - uv * uv;
    const double bestOverhead = (su * vv - sv * uv) / determinant;
    const double overhead = bestOverhead > 0 ? std::min(bestOverhead, maxOverhead) : 0;
    Fit fit{overhead, (sv - overhead * uv) / vv, exponent};

    double squares = 0;
    for (const Sample &sample : samples)
        squares +=
            std::pow(std::log((fit.overhead + fit.atLargest * shape(sample)) / sample.ms), 2);
    fit.scatter = std::sqrt(squares / static_cast<double>(samples.size()));
    return fit;
}

std::optional<Growth> fitSamples(const std::vector<Sample> &all)
{
    const std::vector<Sample> samples = largestSizes(all);
    // The second largest n must show growth too, or one outlier would set the exponent.
    if (samples.size() < minPoints || samples[0].n < 1.5 * samples.back().n ||
        samples[0].ms < minTimeRatio * samples.back().ms || samples[1].ms < 1.3 * samples.back().ms)
        return std::nullopt;

    // The overhead is capped at the time of the fastest point. Otherwise the fit would mistake a
    // jump at a cache's size for overhead, and overstate the exponent.
    const double quickest = std::ranges::min(all, {}, &Sample::ms).ms;
    Fit best;
    double low = 0;
    double high = maxExponent;
    for (const double step : {0.1, 0.002}) {
        for (int i = 1; low + i * step < high; ++i)
            best = std::ranges::min(best, fitWithExponent(samples, low + i * step, quickest), {},
                                    &Fit::scatter);
        low = std::max(0.0, best.exponent - step);
        high = best.exponent + step;
    }
    if (!(best.scatter <= maxScatter && best.atLargest > 0))
        return std::nullopt;
    return Growth{Milliseconds(best.overhead),
                  Milliseconds(best.atLargest / std::pow(samples[0].n, best.exponent)),
                  best.exponent, static_cast<std::int64_t>(samples.back().n)};
}

} // namespace

const Point *largestTimed(std::span<const Point> points)
{
    const Point *largest = nullptr;
    for (const Point &point : points) {
        if (point.timing && (!largest || point.n > largest->n))
            largest = &point;
    }
    return largest;
}

std::optional<Growth> fitGrowth(std::span<const Point> points)
{
    return fitSamples(samplesOf(points, timeOfPass));
}

bool isFlat(std::span<const Point> points)
{
    constexpr double minSizeRatio = 8;
    constexpr double flatExponent = 0.25;
    const std::vector<Sample> samples = largestSizes(samplesOf(points, timeOfPass));
    if (samples.empty() || samples[0].n < minSizeRatio * samples.back().n)
        return false;
    const double allowed = std::min(10.0, std::pow(samples[0].n / samples.back().n, flatExponent));
    return samples[0].ms < allowed * samples.back().ms;
}

std::optional<Forecast> forecast(std::span<const Point> points, Milliseconds watchdog)
{
    const Point *largest = largestTimed(points);
    if (!largest)
        return std::nullopt;

    std::optional<Forecast> first;
    const std::vector<LaunchTime> &launches = largest->timing->launches;
    const Milliseconds longest =
        launches.empty() ? Milliseconds() : std::ranges::max(launches, {}, &LaunchTime::time).time;
    for (std::size_t i = 0; i < launches.size(); ++i) {
        // The times of a launch that is still very short are mostly noise.
        if (launches[i].time < longest / 20)
            continue;
        const auto growth = fitSamples(
            samplesOf(points, [&](const Point &point) { return timeOfLaunch(point, i); }));
        // Solve the fit for the n at which the time equals the watchdog.
        const double n =
            growth ? std::pow((watchdog - growth->overhead) / growth->scale, 1 / growth->exponent)
                   : NAN;
        if (!(n >= 1 && n < 0x1p62) || watchdog > timeOfLaunch(*largest, i) * maxExtrapolation) {
            if (launches[i].time == longest)
                return std::nullopt;
        } else if (!first || std::llround(n) < first->n) {
            first = {*growth, std::llround(n)};
        }
    }
    return first;
}

} // namespace kwb
