#include "control/studies/TimeoutTriage.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

constexpr Milliseconds defaultWatchdog{2000};

Finding unsplittableError(const GroupSpan &span, bool isPausable)
{
    const std::string cure =
        isPausable ? "If the loop ends, pausing cures this. Or spread" : "Spread";
    Finding error{
        "unsplittable", Severity::Error,
        fmt::format("Work-group {} alone overruns the watchdog, so no chunking can cure this.",
                    digitGrouped(span.first)),
        fmt::format(
            "A work-item's loop never ends, grows with n, or waits for a group that cannot start "
            "meanwhile. {} the work over many work-items, or over several launches. Diagnose "
            "names the loop.",
            cure),
        Stage::Launch};
    if (isPausable)
        error.remedies = {tryOption("pause", "on")};
    return error;
}

Finding groupsWaitError(const GroupSpan &span, Milliseconds wholeLaunch)
{
    return withRemedies(
        {"groups-wait", Severity::Error,
         fmt::format("Work-group {} does not end in a chunk of its own, but the whole launch "
                     "took {}, so that group waits for later ones.",
                     digitGrouped(span.first), timeText(wholeLaunch)),
         "Run it without chunking. Such a wait ends only while all groups fit on the device at "
         "once, which a plain launch does not promise, so it is safer to split the kernel "
         "where its groups synchronise.",
         Stage::Launch},
        {tryOption("chunk", "off")});
}

} // namespace

TimeoutTriage::TimeoutTriage(Device device, Measure request, Trial trial)
    : m_device(std::move(device)), m_request(std::move(request)), m_trial(trial)
{}

std::optional<Point> TimeoutTriage::handleReply(Reply reply)
{
    if (m_groupTimeout)
        return afterWholeLaunch(reply);
    if (auto *failure = std::get_if<Failure>(&reply))
        return retry(*failure) ? std::nullopt : std::optional(failedPoint(*failure));

    Point point = std::get<Point>(std::move(reply));
    if (m_unchunkedTimeout)
        return afterTrial(point.timing.value_or(Timing()));
    // A batch may overrun although none of its steps does, but a crash is never harmless.
    if (m_batchFailure && m_batchFailure->status != Status::Timeout) {
        point = failedPoint(*m_batchFailure);
        point.findings[0].message += " It did not happen again when the steps ran one at a time.";
        return point;
    }
    if (const std::int64_t restarts = std::ssize(m_request.options.caps); restarts > 0)
        point.findings.push_back(
            {"retried", Severity::Note,
             fmt::format("Some work-groups take much longer than others: a chunk overran the "
                         "watchdog, and the point finished with smaller chunks after {}.",
                         countText(restarts, "restart")),
             "In your own chunk loop, size chunks for the most costly part of the range.",
             Stage::Launch});
    return point;
}

bool TimeoutTriage::retryInSingleSteps(const Failure &failure)
{
    if (m_request.options.singleStepsFrom || failure.workerLost)
        return false;
    m_batchFailure = failure;
    m_request.options.singleStepsFrom = failure.earliestStep;
    return true;
}

bool TimeoutTriage::retry(const Failure &failure)
{
    if (failure.earliestStep)
        return retryInSingleSteps(failure);
    if (!failure.overrun)
        return false;
    const GroupSpan &span = failure.overrun->span;
    MeasureOptions &options = m_request.options;
    // Caps and trials start at the time step that overran.
    if (const std::optional<std::int64_t> step = failure.findings[0].step;
        options.caps.empty() || span.count == 1 || step < options.singleStepsFrom)
        options.singleStepsFrom = step;
    if (span.count == 1) {
        m_hungGroup = span;
        m_isPausable = failure.overrun->pausable;
        if (m_unchunkedTimeout || m_trial == Trial::Skip ||
            span.first + 1 == failure.overrun->launchGroups)
            return false;
        m_groupTimeout = failure;
        options.chunk.reset();
        options.pause = false;
        options.trialDuration = options.watchdog.value_or(defaultWatchdog);
        return true;
    }
    if (!options.chunk && failure.overrun->chunkable && m_trial == Trial::Run) {
        m_unchunkedTimeout = failure;
        options.chunk = MeasureOptions().chunk;
        options.trialDuration =
            std::min(options.watchdog.value_or(defaultWatchdog), defaultWatchdog);
        return true;
    }
    if (!failure.overrun->chunked || options.caps.size() == maxRetries)
        return false;
    // Limits the size of the chunks (the parts into which the launch is split) in the span that
    // timed out. If each group had a compute unit to itself, the groups ran in parallel, so only a
    // chunk of one group can be any faster.
    options.caps.push_back(
        {span, span.count <= m_device.computeUnits ? 1 : ceilDiv(span.count, shrinkFactor)});
    return true;
}

Point TimeoutTriage::failedPoint(const Failure &failure) const
{
    Point point{.n = plan().n, .status = failure.status, .device = failure.device};
    if (m_unchunkedTimeout) {
        point.status = m_unchunkedTimeout->status;
        point.findings = m_unchunkedTimeout->findings;
        if (failure.status != Status::Cancelled) {
            point.findings[0].advice = "The launch fails in chunks too.";
            point.findings[0].remedies.clear();
        }
    }
    if (!m_unchunkedTimeout || !m_hungGroup)
        append(point.findings, failure.findings);
    if (failure.earliestStep)
        point.findings.back().message +=
            fmt::format(" That happened at step {} or later.", digitGrouped(*failure.earliestStep));
    if (m_hungGroup)
        point.findings.push_back(unsplittableError(*m_hungGroup, m_isPausable));
    return point;
}

Point TimeoutTriage::afterTrial(const Timing &timing)
{
    Point point{.n = plan().n,
                .status = Status::Timeout,
                .findings = m_unchunkedTimeout->findings,
                .device = m_unchunkedTimeout->device};
    const int launch = m_unchunkedTimeout->overrun->span.launch;
    const std::optional<ChunkTime> chunk = costliestChunk(timing, launch);
    if (!chunk)
        return point;
    const std::string size = fmt::format(
        "{} ({})", countText(chunk->groups, "work-group"),
        countText(chunk->groups * volume(plan().launches.at(launch).local), "work-item"));
    std::string &advice = point.findings[0].advice;
    if (chunk->time > m_request.options.watchdog.value_or(defaultWatchdog) / 2) {
        point.findings[0].remedies.clear();
        advice = fmt::format("Chunking hardly helps: a chunk of only {} took {}. Give each "
                             "work-item less to do, by spreading its loop over many work-items.",
                             size, timeText(chunk->time));
    } else {
        advice = fmt::format("Chunking cures this. Launch at most {} at a time: in a trial, the "
                             "costliest chunk of that size took {}. Turn chunking on here, and a "
                             "reproducer will contain the loop for your own program.",
                             size, timeText(chunk->time));
        point.findings[0].remedies = {
            tryOption("chunk", fmt::format("{:g}ms", m_request.options.chunk->count()))};
    }
    return point;
}

Point TimeoutTriage::afterWholeLaunch(const Reply &reply) const
{
    Point point = failedPoint(*m_groupTimeout);
    const auto *whole = std::get_if<Point>(&reply);
    if (!whole || !whole->timing)
        return point;
    // A launch that finishes only just in time may owe that to timing noise, and proves nothing.
    const Milliseconds time = whole->timing->launches.at(m_hungGroup->launch).time;
    if (time < *m_request.options.trialDuration / 2) {
        point.findings[0].advice.clear();
        point.findings[0].remedies.clear();
        point.findings.back() = groupsWaitError(*m_hungGroup, time);
    }
    return point;
}

std::optional<ChunkTime> costliestChunk(const Timing &timing, int launch)
{
    const auto chunks = filtered(timing.chunkTimes, [&](auto &c) { return c.launch == launch; });
    if (chunks.empty())
        return std::nullopt;
    // A short chunk may have left the device half idle, or may consist mostly of overhead.
    const Milliseconds minTime = std::ranges::max(chunks, {}, &ChunkTime::time).time / 2;
    return std::ranges::max(chunks, {}, [&](const ChunkTime &each) {
        return each.time >= minTime ? each.time / static_cast<double>(each.groups) : Milliseconds();
    });
}

} // namespace kwb
