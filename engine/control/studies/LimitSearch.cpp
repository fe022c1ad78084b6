#include "control/studies/LimitSearch.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "control/scenario/Resolver.h"

#include <algorithm>
#include <cmath>

namespace kwb {
namespace {

/// Until a run fails, n grows by at most this factor in each step.
constexpr double maxFactor = 8;
/// A band is a span of sizes in which runs fail only sometimes. Its edges are found to within this
/// fraction of n.
constexpr double bandResolution = 0.02;
constexpr int maxFailuresInBand = 10;
/// If neither the launches have a time limit (a watchdog) nor the range has an end, the search
/// stops once one run of all launches takes this long.
constexpr Milliseconds maxOpenPassTime{10'000};

bool mayResetDriver(Status status)
{
    return status == Status::Timeout || status == Status::Crash;
}

std::int64_t scaled(std::int64_t n, double factor)
{
    return std::llround(std::min(static_cast<double>(n) * factor, 0x1p62));
}

/// An n strictly between `low` and `high`, at the fraction `part` of the gap. Splitting at a sixth
/// takes 1.5 times as many runs as halving does, but only half as many of them fail.
std::int64_t between(std::int64_t low, std::int64_t high, double part)
{
    const double ratio =
        static_cast<double>(high) / static_cast<double>(std::max<std::int64_t>(low, 1));
    const std::int64_t n =
        ratio > 2 ? scaled(low, std::pow(ratio, part)) : low + scaled(high - low, part);
    return std::clamp(n, low + 1, high - 1);
}

/// Whether the gap is wider than 1, and wider than the fraction `resolution` of `high`.
bool isWide(std::int64_t low, std::int64_t high, double resolution)
{
    return high - low > std::max<std::int64_t>(1, scaled(high, resolution));
}

} // namespace

LimitSearch::LimitSearch(Setup setup) : m_setup(std::move(setup))
{
    if (m_setup.targetStatus && m_setup.targetStatus != Status::WrongResult)
        m_setup.scenario.checks.clear();
}

std::optional<Task> LimitSearch::next(const WorkerSlot & /*slot*/)
{
    if (m_guessCheck.isRunning()) {
        if (std::optional<Task> task = m_guessCheck.next())
            return task;
        m_triage.reset();
    }
    while (!m_triage && m_series < std::ssize(m_setup.devices)) {
        const Limit limit = Limit::fromPoints(m_points, m_setup);
        const bool isBlocked = !m_points.empty() && (m_points.back().status == Status::Cancelled ||
                                                     isReferenceFailure(m_points.back()));
        if (const auto n = isBlocked ? std::nullopt : nextSize(limit); n && startRun(*n, limit))
            continue;
        ++m_series;
        m_points.clear();
        m_guessCheck = {};
        m_chunkTrialN.reset();
        m_chunksOverran = false;
    }
    return m_triage ? std::optional(m_triage->task()) : std::nullopt;
}

/// The n of the next run, or nothing if the search on this device is over.
std::optional<std::int64_t> LimitSearch::nextSize(const Limit &limit) const
{
    if (limit.runsBySize.empty())
        return m_setup.range.values.front();
    if (!limit.firstFailing)
        return sizeAbove(limit);
    const auto costly = std::ranges::count_if(m_points, mayResetDriver, &Point::status);
    if (limit.isBand && costly >= maxFailuresInBand)
        return std::nullopt;
    const auto n = sizeInGap(limit);
    return n ? n : sizeToRepeat(limit);
}

/// The next larger n to try while no run has failed.
std::optional<std::int64_t> LimitSearch::sizeAbove(const Limit &limit) const
{
    if (const std::optional<RunsAtSize> upper = limit.firstInconclusive()) {
        const std::int64_t low = limit.lastPassing->n;
        return isWide(low, upper->n, 0.25) ? std::optional(between(low, upper->n, 0.5))
                                           : std::nullopt;
    }
    const RunsAtSize &top = limit.runsBySize.back();
    // A launch error may mean that n is too small for the scenario, so the search goes on. Any
    // other inconclusive result ends it.
    if (top.n == m_setup.range.values.back() ||
        (top.isInconclusive() && top.point->status != Status::LaunchError))
        return std::nullopt;
    if (m_setup.range.openEnded && !m_setup.options.watchdog && top.point->timing &&
        top.point->timing->kernel > maxOpenPassTime)
        return std::nullopt;
    const double factor = std::min(maxFactor, factorToWatchdog(limit).value_or(maxFactor));
    return std::clamp(scaled(top.n, factor), top.n + 1, m_setup.range.values.back());
}

/// An n between the last passing and the first failing size, unless that gap is small enough.
std::optional<std::int64_t> LimitSearch::sizeInGap(const Limit &limit) const
{
    if (!limit.lastPassing)
        return std::nullopt;
    const std::int64_t low = limit.lastPassing->n;
    const std::int64_t high = limit.firstFailing->n;
    if (!isWide(low, high, limit.isBand ? bandResolution : 0))
        return std::nullopt;
    const Status status = limit.firstFailing->point->status;
    const auto factor = status == Status::Timeout ? factorToWatchdog(limit) : std::nullopt;
    const std::int64_t predicted = factor ? scaled(low, *factor) : low;
    if (predicted > low && isWide(predicted, high, bandResolution / 2))
        return predicted;
    return between(low, high, mayResetDriver(status) ? 1.0 / (limit.isBand ? 3 : 6) : 0.5);
}

/// The next n to run once the limit has been narrowed down. The sizes on both sides of the limit
/// are repeated, which reveals a random failure. For a band, the upper edge is then sought.
std::optional<std::int64_t> LimitSearch::sizeToRepeat(const Limit &limit) const
{
    const RunsAtSize &first = *limit.firstFailing;
    const bool costly = mayResetDriver(first.point->status);
    const bool isCertain = first.point->status == Status::BuildError;
    if (!isCertain && limit.lastPassing && limit.lastPassing->runs < 3)
        return limit.lastPassing->n;
    if (!isCertain && first.runs < (costly && !limit.isBand ? 2 : 3))
        return first.n;
    if (!limit.isBand)
        return std::nullopt;

    const std::int64_t top = limit.runsBySize.back().n;
    if (!limit.alwaysFailing) {
        const std::int64_t step =
            std::max({top - first.n, scaled(top, bandResolution), std::int64_t{1}});
        const std::int64_t n = std::min(top + step, m_setup.range.values.back());
        return n > top && top < scaled(first.n, maxFactor) ? std::optional(n) : std::nullopt;
    }
    const RunsAtSize &always = *limit.alwaysFailing;
    if (always.n == first.n)
        return std::nullopt;
    const std::int64_t below =
        (std::ranges::find(limit.runsBySize, always.n, &RunsAtSize::n) - 1)->n;
    if (isWide(below, always.n, 5 * bandResolution))
        return between(below, always.n, 0.5);
    return always.runs < 2 ? std::optional(always.n) : std::nullopt;
}

/// The factor by which to raise the last passing n so that its longest launch comes close to the
/// watchdog. Returns nothing if that launch is too short to extrapolate from.
std::optional<double> LimitSearch::factorToWatchdog(const Limit &limit) const
{
    const std::optional<Milliseconds> &watchdog = m_setup.options.watchdog;
    if (!watchdog || !limit.lastPassing || !limit.lastPassing->point->timing)
        return std::nullopt;
    const RunsAtSize &last = *limit.lastPassing;
    const Milliseconds time = last.point->timing->longestChunk;
    const double share = time / *watchdog;
    if (share < 0.005)
        return std::nullopt;

    double exponent = 2;
    for (const RunsAtSize &lower : limit.runsBySize) {
        if (lower.n > 0 && scaled(lower.n, 1.3) <= last.n && lower.point->timing)
            exponent = std::log(time / lower.point->timing->longestChunk) /
                       std::log(static_cast<double>(last.n) / static_cast<double>(lower.n));
    }
    // Far from the watchdog, aim lower, because the exponent tends to rise as caches overflow.
    const double aim = share < 0.4 ? 0.7 : 0.99;
    return std::max(std::pow(aim / share, 1 / std::clamp(exponent, 0.5, 6.0)),
                    1 + 0.9 * bandResolution);
}

/// Prepares a run at `n`. Returns false if an open-ended range should stop before this size.
bool LimitSearch::startRun(std::int64_t n, const Limit &limit)
{
    const Device &device = m_setup.devices[m_series];
    Measure request{device.index, {}, m_setup.options};
    try {
        request.plan = resolve(m_guessCheck.scenario(m_setup), device, n);
    } catch (const InputError &error) {
        finish(unresolvablePoint(n, error));
        return true;
    }
    if (m_setup.range.openEnded && m_setup.targetStatus != Status::OutOfMemory &&
        limit.lastPassing && isTooLargeForOpenRange(request.plan, device)) {
        const std::int64_t top = limit.runsBySize.back().n;
        return isWide(top, n, 0.5) && startRun(between(top, n, 0.5), limit);
    }
    // After a timeout at or below the smallest failing n, a trial splits the launch into chunks, to
    // see whether that cures the timeout. Once chunks have timed out too, further trials would only
    // add failing launches, so a trial is made only when the smallest failing n is repeated.
    const bool needsTrial = limit.firstFailing && (m_chunksOverran ? n == limit.firstFailing->n
                                                                   : n <= limit.firstFailing->n);
    m_triage.emplace(device, std::move(request),
                     needsTrial && m_chunkTrialN != n ? TimeoutTriage::Trial::Run
                                                      : TimeoutTriage::Trial::Skip);
    return true;
}

void LimitSearch::report(const WorkerSlot & /*slot*/, Reply reply, Milliseconds wallTime)
{
    if (m_guessCheck.isRunning())
        return m_guessCheck.report(std::move(reply), wallTime);
    std::optional<Point> point = m_triage->handleReply(std::move(reply));
    if (!point || m_guessCheck.startIfNeeded(*point, m_setup, m_setup.devices[m_series]))
        return;
    if (m_triage->isInTrial())
        m_chunkTrialN = point->n;
    m_chunksOverran = m_chunksOverran || contains(point->findings, "unsplittable", &Finding::kind);
    finish(std::move(*point));
}

void LimitSearch::finish(Point point)
{
    m_triage.reset();
    m_points.push_back(point);
    publish(m_series, std::move(point));
}

void LimitSearch::cancel()
{
    if (m_triage)
        finish({m_triage->plan().n, Status::Cancelled});
    m_guessCheck = {};
    m_series = static_cast<int>(m_setup.devices.size());
}

StudyProgress LimitSearch::progress(const WorkerSlot & /*slot*/, const Progress &worker,
                                    Milliseconds /*elapsed*/) const
{
    return {.series = m_series,
            .n = m_triage->plan().n,
            .pointsDone = std::ssize(m_points),
            .worker = worker,
            .step = m_guessCheck.isRunning() ? GuessCheck::activity : m_triage->activity()};
}

} // namespace kwb
