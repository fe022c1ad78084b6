#include "control/studies/Sweep.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/studies/Growth.h"
#include "control/studies/Ranking.h"

#include <algorithm>

namespace kwb {
namespace {

constexpr Milliseconds oneSecond{1000};
constexpr const char *notBuilt = "Not run, since the source does not build.";

/// Whether a buffer whose size was guessed has outgrown a limit of the device.
bool isGuessTooLarge(const Point &point)
{
    return !point.findings.empty() && point.findings[0].kind == nameOf(Status::OutOfMemory) &&
           point.findings[0].severity == Severity::Note;
}

/// Whether a range with no fixed end should stop after this point (the measurement at one n).
bool endsOpenRange(const Point &point)
{
    if (!point.timing)
        return point.status != Status::Skipped || isGuessTooLarge(point) ||
               isReferenceFailure(point) ||
               contains(point.findings, uncertainGuessKind, &Finding::kind);
    return point.timing->kernel + point.timing->transfer >= oneSecond;
}

Point skipped(std::int64_t n, std::string why)
{
    return {.n = n,
            .status = Status::Skipped,
            .findings = {Finding::forStatus(Status::Skipped, std::nullopt, std::move(why), {})}};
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
    const std::int64_t points = std::ssize(series) * std::ssize(setup.range.values);
    if (series.size() > setup.devices.size() && points > std::int64_t{Range::maxPoints})
        throw InputError("the sizes and configurations make {} points, and the limit is {}",
                         digitGrouped(points), digitGrouped(std::int64_t{Range::maxPoints}));
    return series;
}

Sweep::Sweep(Setup setup, std::optional<Failure> unbuildable) : m_setup(std::move(setup))
{
    for (Series &series : seriesOf(m_setup))
        m_states.push_back({series.device, std::move(series.parameters)});
    m_claimed.resize(pointCount());
    for (std::size_t index = 0; unbuildable && index < m_states.size(); ++index) {
        m_states[index].skip = {0, notBuilt};
        Point point{
            .n = nAt(index), .status = unbuildable->status, .findings = unbuildable->findings};
        finish(index, std::move(point));
    }
}

std::vector<Device> Sweep::sharingDevices() const
{
    // More workers than points that can run at once would only block devices for other users.
    const std::size_t useful = m_setup.range.openEnded ? m_states.size() : pointCount();
    std::vector<Device> sharingDevices = m_setup.sharingDevices;
    sharingDevices.resize(std::min(sharingDevices.size(), useful));
    return sharingDevices;
}

std::optional<Task> Sweep::next(const WorkerSlot &workerSlot)
{
    if (const auto found = m_attempts.find(workerSlot.number); found != m_attempts.end()) {
        const Attempt &attempt = found->second;
        if (!attempt.checksGuesses)
            return attempt.triage.task();
        if (std::optional<Task> task = m_states[seriesAt(attempt.index)].guessCheck.next())
            return task;
        requeue(workerSlot.number);
    }
    while (m_firstUnclaimed < pointCount() && m_claimed[m_firstUnclaimed])
        ++m_firstUnclaimed;
    for (std::size_t index = m_firstUnclaimed; index < pointCount(); ++index) {
        if (!m_claimed[index] && !mustWait(index))
            start(index, workerSlot);
        if (m_attempts.contains(workerSlot.number))
            return m_attempts.at(workerSlot.number).triage.task();
    }
    return std::nullopt;
}

/// Whether a running point must finish first, because it may end an open-ended range, change the
/// guessed arguments, or supply the output that other configurations (sets of tuned values) are
/// compared with.
bool Sweep::mustWait(std::size_t index) const
{
    return std::ranges::any_of(m_attempts, [&](const auto &entry) {
        const std::size_t other = entry.second.index;
        if (seriesAt(other) == seriesAt(index))
            return m_setup.range.openEnded || entry.second.checksGuesses;
        return nAt(other) == nAt(index) && m_setup.scenario.comparesConfigurations() &&
               !m_firstToPass.contains({m_states[seriesAt(index)].device.id(), nAt(index)});
    });
}

bool Sweep::isSkipped(std::size_t index) const
{
    const SeriesState &state = m_states[seriesAt(index)];
    return state.ended || (state.skip && nAt(index) >= state.skip->n);
}

/// Assigns the point to the worker, or finishes the point at once if it needs no run.
void Sweep::start(std::size_t index, const WorkerSlot &workerSlot)
{
    SeriesState &state = m_states[seriesAt(index)];
    const Device &device = workerSlot.device ? *workerSlot.device : state.device;
    const std::int64_t n = nAt(index);
    if (state.ended)
        return finish(index, {});
    if (isSkipped(index))
        return finish(index, skipped(n, state.skip->reason));
    Measure request{device.index, {}, m_setup.options, m_setup.keepBuffers};
    try {
        if (!satisfiesConstraints(m_setup.scenario, state.configuration, device, n))
            return finish(index, skipped(n, "Not run, since a constraint rules it out at this n."));
        request.plan = planFor(index, device);
    } catch (const InputError &error) {
        return finish(index, unresolvablePoint(n, error));
    }

    if (m_setup.range.openEnded && !state.timed.empty() &&
        isTooLargeForOpenRange(request.plan, device)) {
        state.ended = true;
        return finish(index, {});
    }
    if (state.unbuildable == request.plan.program)
        return finish(index, skipped(n, notBuilt));
    m_claimed[index] = true;
    m_attempts.emplace(
        workerSlot.number,
        Attempt{index, {device, std::move(request)}, unclaimedTime(), state.guessCheck.rounds()});
}

/// Takes the point away from the worker, so that the point is started again.
void Sweep::requeue(int workerSlot)
{
    const std::size_t index = m_attempts.at(workerSlot).index;
    m_claimed[index] = false;
    m_firstUnclaimed = std::min(m_firstUnclaimed, index);
    m_attempts.erase(workerSlot);
}

/// Works out the point's buffers and launches. If configurations are compared, adds a check of the
/// output against that of the first configuration that passed.
Plan Sweep::planFor(std::size_t index, const Device &device) const
{
    const SeriesState &state = m_states[seriesAt(index)];
    const std::int64_t n = nAt(index);
    if (state.configuration.empty())
        return resolve(state.guessCheck.scenario(m_setup), device, n);
    Plan plan = resolve(configured(m_setup.scenario, state.configuration), device, n);
    if (!m_setup.scenario.comparesConfigurations())
        return plan;
    const std::vector<CheckSpec> &checks = m_setup.scenario.checks;
    const auto given =
        std::ranges::find(checks, Reference::FirstConfiguration, &CheckSpec::reference);
    const CheckSpec spec = given != checks.end() ? *given : CheckSpec();
    CheckPlan &check = plan.checks.emplace_back(
        CheckPlan{Reference::FirstConfiguration, spec.actual.text, {}, spec.tolerance});
    check.maxDifference = spec.maxDifference;
    // Until a configuration has passed, the check has no launches, and only tests whether this
    // configuration can serve as the reference.
    if (const auto passed = m_firstToPass.find({state.device.id(), n});
        passed != m_firstToPass.end()) {
        Plan first = resolve(configured(m_setup.scenario, m_states[passed->second].configuration),
                             device, n);
        check.launches = std::move(first.launches);
        check.program = std::move(first.program);
        check.buffers = std::move(first.buffers);
        check.steps = std::move(first.steps);
    }
    return plan;
}

void Sweep::report(const WorkerSlot &workerSlot, Reply reply, Milliseconds wallTime)
{
    Attempt &attempt = m_attempts.at(workerSlot.number);
    const std::size_t index = attempt.index;
    SeriesState &state = m_states[seriesAt(index)];
    if (attempt.checksGuesses)
        return state.guessCheck.report(std::move(reply), wallTime);
    if (const auto *failure = std::get_if<Failure>(&reply);
        failure && failure->workerLost && workerSlot.device &&
        std::ssize(m_losses[index]) + 1 < maxLostWorkers) {
        m_losses[index].push_back(failure->findings[0].message);
        return requeue(workerSlot.number);
    }
    std::optional<Point> point = attempt.triage.handleReply(std::move(reply));
    if (!point)
        return;
    // In a shared sweep, another worker may have started to revise the guesses in the meantime.
    if (isFailure(point->status) && attempt.guessRounds != state.guessCheck.rounds())
        return requeue(workerSlot.number);
    attempt.checksGuesses =
        state.configuration.empty() &&
        state.guessCheck.startIfNeeded(*point, m_setup, workerSlot.device.value_or(state.device));
    if (attempt.checksGuesses)
        return;
    workerSlot.recordWorkerIn(*point);
    if (const auto losses = m_losses.find(index); losses != m_losses.end())
        point->findings.push_back(
            {"reassigned", Severity::Note,
             fmt::format("This point was restarted after the loss of {}. {}",
                         countText(std::ssize(losses->second), "worker"), losses->second.back())});

    if (m_setup.range.openEnded && !state.timed.empty() && isGuessTooLarge(*point))
        point->status = Status::Skipped;
    state.timeLeft.add(*point, wallTime);
    updateSeries(*point, attempt);
    trackConnection(*point, state.device);
    const bool isLast = state.finished + 1 == m_setup.range.values.size() ||
                        (m_setup.range.openEnded && endsOpenRange(*point));
    if (point->timing && isLast && isFlat(state.timed)) {
        point->findings.push_back(
            {"flat-time", Severity::Note, "The time hardly grows with n.",
             "If the arguments were guessed, check that n reaches the launch size and the kernel's "
             "size parameters. If it does, the launch overhead still outweighs the work: try a "
             "larger range."});
    }
    m_attempts.erase(workerSlot.number);
    finish(index, std::move(point));
}

/// Skips the remaining points of a machine after two disconnections in a row. The scheduler
/// reconnects after the first. Data that is unusable once stays so.
void Sweep::trackConnection(const Point &point, const Device &device)
{
    const bool disconnected = point.status == Status::Cancelled;
    const bool lacksData = contains(point.findings, dataFailureKind, &Finding::kind);
    const bool wasDisconnected = std::exchange(m_disconnected[device.machine.name], disconnected);
    if (!lacksData && !(wasDisconnected && disconnected))
        return;
    const std::string cause =
        lacksData ? "the run's data is unusable" : device.machine.name + " is out of reach";
    for (SeriesState &state : m_states) {
        if (state.device.machine == device.machine)
            state.skip = {0, "Not run, since " + cause + '.'};
    }
}

/// Records a measured point, and decides whether later points of its series (its curve) are worth
/// running.
void Sweep::updateSeries(const Point &point, const Attempt &attempt)
{
    SeriesState &state = m_states[seriesAt(attempt.index)];
    const auto skipFromHere = [&](std::string_view what) {
        if (!state.skip || point.n < state.skip->n)
            state.skip = {point.n, fmt::format("Not run, since n = {} already {}.",
                                               digitGrouped(point.n), what)};
    };
    if (point.status == Status::OutOfMemory)
        skipFromHere("needs too much memory");
    if (isReferenceFailure(point))
        skipFromHere("made the reference command fail");
    // A kernel that corrupts the worker's memory can make a later build crash, but hardly twice in
    // a row.
    const bool compilerCrashed =
        point.status == Status::Crash && point.findings[0].stage == Stage::Build;
    if (point.status == Status::BuildError || (compilerCrashed && state.compilerCrashed))
        state.unbuildable = attempt.triage.plan().program;
    state.compilerCrashed = compilerCrashed;

    // A timeout that the growth of the times predicted will recur at every larger n. An unexpected
    // timeout may be specific to this n, so the sweep goes on unless the next point times out too.
    if (point.status == Status::Timeout) {
        const std::optional<Milliseconds> &watchdog = m_setup.options.watchdog;
        const auto expected = watchdog ? forecast(state.timed, *watchdog / 2) : std::nullopt;
        if ((state.timedOutAt && *state.timedOutAt < point.n) ||
            (expected && expected->n <= point.n))
            skipFromHere("timed out");
    }
    state.timedOutAt = point.status == Status::Timeout ? std::optional(point.n) : std::nullopt;

    if (point.status == Status::Ok && !whyNotCompared(point) &&
        m_setup.scenario.comparesConfigurations())
        m_firstToPass.emplace(std::pair(state.device.id(), point.n), seriesAt(attempt.index));
    if (point.timing) {
        Timing brief{.kernel = point.timing->kernel, .launches = point.timing->launches};
        state.timed.push_back({point.n, point.status, std::move(brief)});
        if (point.steps)
            state.timed.back().steps = {.count = point.steps->count};
    }
}

/// Marks a point as finished. `point` is empty for sizes past the end of an open-ended range.
void Sweep::finish(std::size_t index, std::optional<Point> point)
{
    SeriesState &state = m_states[seriesAt(index)];
    m_claimed[index] = true;
    ++state.finished;
    ++m_finishedCount;
    if (!point)
        return;
    state.ended = m_setup.range.openEnded && endsOpenRange(*point);
    pointFinished(seriesAt(index), *point);
    publish(seriesAt(index), std::move(*point));
}

void Sweep::cancel()
{
    for (const auto &[workerSlot, attempt] : std::exchange(m_attempts, {}))
        finish(attempt.index, Point{nAt(attempt.index), Status::Cancelled});
    for (std::size_t index = 0; index < pointCount(); ++index) {
        const Point cancelled{nAt(index), Status::Cancelled};
        if (!m_claimed[index])
            finish(index, m_setup.range.openEnded ? std::nullopt : std::optional(cancelled));
    }
}

/// Estimates the wall time of the points that no worker has started.
std::optional<Milliseconds> Sweep::unclaimedTime() const
{
    if (m_setup.range.openEnded)
        return std::nullopt;
    // In a long sweep, only some points are estimated. The stride is one more than a multiple of
    // the number of series, so that it visits each series in turn.
    const std::size_t stride = (pointCount() - m_firstUnclaimed) / 256 * m_states.size() + 1;
    Milliseconds sum{};
    for (std::size_t index = m_firstUnclaimed; index < pointCount(); index += stride) {
        if (m_claimed[index] || isSkipped(index))
            continue;
        const auto time = m_states[seriesAt(index)].timeLeft.predict(nAt(index));
        if (!time)
            return std::nullopt;
        sum += *time * static_cast<double>(stride);
    }
    return sum;
}

StudyProgress Sweep::progress(const WorkerSlot &workerSlot, const Progress &worker,
                              Milliseconds elapsed) const
{
    const Attempt &attempt = m_attempts.at(workerSlot.number);
    StudyProgress progress{seriesAt(attempt.index), nAt(attempt.index),
                           static_cast<std::int64_t>(m_finishedCount)};
    progress.worker = worker;
    progress.step = attempt.checksGuesses ? GuessCheck::activity : attempt.triage.activity();
    if (!m_setup.range.openEnded)
        progress.totalPoints = pointCount();

    // Once a long pass (one run of all launches) is under way, its own progress predicts better
    // than the earlier points do.
    std::optional<Milliseconds> current = m_states[progress.series].timeLeft.predict(progress.n);
    if (current)
        current = std::max(*current - elapsed, worker.passTimeLeft.value_or(Milliseconds()));
    if (worker.passTimeLeft && (!current || *worker.passTimeLeft > oneSecond))
        current = worker.passTimeLeft;
    if (current && attempt.timeAfter)
        progress.timeLeft = *current + *attempt.timeAfter;
    return progress;
}

} // namespace kwb
