#include "control/studies/Sweep.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/studies/Growth.h"

#include <algorithm>

namespace kwb {
namespace {

constexpr Milliseconds oneSecond{1000};
constexpr const char *notBuilt = "Not run, since the source does not build.";

/// For an open-ended range to stop.
bool isLargeEnough(const Point &point)
{
    if (!point.timing)
        return point.status != Status::Skipped;
    return point.timing->kernel + point.timing->transfer >= oneSecond;
}

Point skipped(std::int64_t n, std::string why)
{
    return {.n = n,
            .status = Status::Skipped,
            .findings = {Finding::of(Status::Skipped, std::nullopt, std::move(why), {})}};
}

} // namespace

std::vector<Series> seriesOf(const Setup &setup)
{
    std::vector<Series> series;
    for (const Device &device : setup.devices) {
        for (Configuration &each : configurationsOf(setup.scenario, device, setup.range.values,
                                                    setup.tries, setup.options.seed))
            series.push_back({device, {}, std::move(each)});
    }
    if (const std::size_t points = series.size() * setup.range.values.size();
        series.size() > setup.devices.size() && points > Range::maxPoints)
        throw InputError("with its configurations this makes {} points, and the limit is {}",
                         grouped(static_cast<std::int64_t>(points)),
                         grouped(std::int64_t{Range::maxPoints}));
    return series;
}

Sweep::Sweep(Setup setup, std::optional<Failure> unbuildable) : m_setup(std::move(setup))
{
    for (Series &series : seriesOf(m_setup))
        m_lines.push_back({series.device, std::move(series.parameters)});
    while (unbuildable && m_slot < m_lines.size()) {
        m_lines[m_slot].barrier = {0, notBuilt};
        finish(
            {.n = nAt(m_slot), .status = unbuildable->status, .findings = unbuildable->findings});
    }
}

std::optional<Task> Sweep::next()
{
    if (m_triage)
        return m_triage->task();
    while (m_slot < slotCount()) {
        if (std::optional<Task> task = begin())
            return task;
    }
    return std::nullopt;
}

bool Sweep::isLeftOut(std::size_t slot) const
{
    const Line &line = m_lines[seriesAt(slot)];
    return line.ended || (line.barrier && nAt(slot) >= line.barrier->from);
}

/// Starts the point in hand, or settles it without a worker.
std::optional<Task> Sweep::begin()
{
    Line &line = m_lines[seriesAt(m_slot)];
    const std::int64_t n = nAt(m_slot);
    if (line.ended) {
        ++m_slot;
        return std::nullopt;
    }
    if (isLeftOut(m_slot)) {
        finish(skipped(n, line.barrier->reason));
        return std::nullopt;
    }
    Measure request{line.device.index, {}, m_setup.options, m_setup.keepBuffers};
    try {
        if (!satisfiesConstraints(m_setup.scenario, line.configuration, line.device, n)) {
            finish(skipped(n, "Not run, since a constraint rules it out at this n."));
            return std::nullopt;
        }
        request.plan = planFor(line, n);
    } catch (const InputError &error) {
        finish(impossiblePoint(n, error));
        return std::nullopt;
    }

    if (m_setup.range.openEnded && !line.timed.empty() &&
        isTooLargeToExplore(request.plan, line.device)) {
        line.ended = true;
        return std::nullopt;
    }
    if (line.unbuildable == request.plan.program) {
        finish(skipped(n, notBuilt));
        return std::nullopt;
    }
    m_triage.emplace(line.device, std::move(request));
    estimate();
    return m_triage->task();
}

Plan Sweep::planFor(const Line &line, std::int64_t n) const
{
    if (line.configuration.empty())
        return resolve(m_setup.scenario, line.device, n);
    Plan plan = resolve(configured(m_setup.scenario, line.configuration), line.device, n);
    const auto first = m_firstPlans.find(line.device.id());
    if (first == m_firstPlans.end() || first->second.n != n)
        return plan;
    const std::vector<CheckSpec> &checks = m_setup.scenario.checks;
    const auto given =
        std::ranges::find(checks, Reference::FirstConfiguration, &CheckSpec::reference);
    const CheckSpec check = given != checks.end() ? *given : CheckSpec();
    plan.checks.push_back({Reference::FirstConfiguration,
                           check.actual.text,
                           {},
                           check.tolerance,
                           {},
                           first->second.launches,
                           first->second.program,
                           first->second.buffers});
    return plan;
}

void Sweep::report(Reply reply, Milliseconds wallTime)
{
    std::optional<Point> point = m_triage->judge(std::move(reply));
    if (!point)
        return;
    m_lines[seriesAt(m_slot)].timeLeft.add(*point, wallTime);
    learnFrom(*point);
    if (point->timing && isLastOfLine(*point) && isFlat(m_lines[seriesAt(m_slot)].timed)) {
        point->findings.push_back(
            {"flat-time", Severity::Note, "The time hardly grows with n.",
             "If the arguments were guessed, check that n reaches the launch size and the kernel's "
             "size parameters. "
             "If it does, the launch overhead still outweighs the work: try a larger range."});
    }
    finish(std::move(*point));
}

bool Sweep::isLastOfLine(const Point &point) const
{
    return m_slot + m_lines.size() >= slotCount() ||
           (m_setup.range.openEnded && isLargeEnough(point));
}

void Sweep::learnFrom(const Point &point)
{
    Line &line = m_lines[seriesAt(m_slot)];
    const auto block = [&](std::string_view what) {
        line.barrier = {point.n,
                        fmt::format("Not run, since n = {} already {}.", grouped(point.n), what)};
    };
    if (point.status == Status::OutOfMemory)
        block("needs too much memory");
    // A kernel that damages the worker can also make it crash in a later build, but hardly twice.
    const bool compilerCrashed =
        point.status == Status::Crash && point.findings[0].stage == Stage::Build;
    if (point.status == Status::BuildError || (compilerCrashed && line.compilerCrashed))
        line.unbuildable = m_triage->plan().program;
    line.compilerCrashed = compilerCrashed;

    // A timeout that the curve led up to will recur at any larger n. One that comes out of the blue
    // may belong to this n alone, so the sweep goes on unless the next point times out too.
    if (point.status == Status::Timeout) {
        const std::optional<Milliseconds> &watchdog = m_setup.options.watchdog;
        const auto expected = watchdog ? forecast(line.timed, *watchdog / 2) : std::nullopt;
        if ((line.timedOutAt && *line.timedOutAt < point.n) || (expected && expected->n <= point.n))
            block("timed out");
    }
    line.timedOutAt = point.status == Status::Timeout ? std::optional(point.n) : std::nullopt;

    if (point.status == Status::Ok && m_setup.scenario.comparesConfigurations()) {
        const auto first = m_firstPlans.emplace(line.device.id(), m_triage->plan()).first;
        if (first->second.n != point.n)
            first->second = m_triage->plan();
    }
    if (point.timing) {
        Timing brief{.kernel = point.timing->kernel, .launches = point.timing->launches};
        line.timed.push_back({point.n, point.status, std::move(brief)});
    }
}

void Sweep::finish(Point point)
{
    m_lines[seriesAt(m_slot)].ended = m_setup.range.openEnded && isLargeEnough(point);
    publish(seriesAt(m_slot), std::move(point));
    m_triage.reset();
    ++m_slot;
}

void Sweep::cancel()
{
    while (m_slot < slotCount()) {
        if (m_setup.range.openEnded && !m_triage)
            ++m_slot;
        else
            finish({nAt(m_slot), Status::Cancelled});
    }
}

void Sweep::estimate()
{
    m_timeAfter.reset();
    if (m_setup.range.openEnded)
        return;
    // A long sweep is sampled, with a stride that still visits each series in turn.
    const std::size_t stride = (slotCount() - m_slot) / 256 * m_lines.size() + 1;
    Milliseconds sum{};
    for (std::size_t slot = m_slot + 1; slot < slotCount(); slot += stride) {
        if (isLeftOut(slot))
            continue;
        const auto time = m_lines[seriesAt(slot)].timeLeft.predict(nAt(slot));
        if (!time)
            return;
        sum += *time * static_cast<double>(stride);
    }
    m_timeAfter = sum;
}

StudyProgress Sweep::progress(const Progress &worker, Milliseconds elapsed) const
{
    StudyProgress progress{seriesAt(m_slot), nAt(m_slot), static_cast<std::int64_t>(m_slot)};
    progress.worker = worker;
    progress.step = m_triage && m_triage->isInTrial() ? "trying chunks" : "";
    if (!m_setup.range.openEnded)
        progress.pointsInAll = slotCount();

    // Once a long pass is under way, its own pace is the better guide.
    std::optional<Milliseconds> here = m_lines[progress.series].timeLeft.predict(progress.n);
    if (here)
        here = std::max(*here - elapsed, worker.passTimeLeft.value_or(Milliseconds()));
    if (worker.passTimeLeft && (!here || *worker.passTimeLeft > oneSecond))
        here = worker.passTimeLeft;
    if (here && m_timeAfter)
        progress.timeLeft = *here + *m_timeAfter;
    return progress;
}

} // namespace kwb
