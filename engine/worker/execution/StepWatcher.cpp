#include "worker/execution/StepWatcher.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "worker/execution/OutputScan.h"
#include "worker/execution/StepRunner.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// The buffer, and all that trade memory with it, directly or through others.
std::vector<std::string> swapGroupOf(const std::string &name, const std::vector<Swap> &swaps)
{
    std::vector<std::string> group{name};
    for (std::size_t i = 0; i < group.size(); ++i) {
        for (const auto &[first, second] : swaps) {
            const std::string &other = first == group[i] ? second : first;
            if ((first == group[i] || second == group[i]) && !contains(group, other))
                group.push_back(other);
        }
    }
    return group;
}

Finding badStepFinding(const std::string &buffer, std::int64_t step, const ScanResult &result,
                       std::int64_t countAtEnd)
{
    const std::int64_t count = result.sample.nonFinite;
    Finding finding = Finding::forStatus(
        Status::NonFiniteOutput, Stage::Launch,
        fmt::format("Step {} is the first bad step: it leaves {} that {} not finite in '{}', the "
                    "first at index {}. After the last step the buffer holds {}.",
                    digitGrouped(step), countText(count, "value"), count == 1 ? "is" : "are",
                    buffer, result.firstIndex.value_or(0),
                    countAtEnd > 0 ? countText(countAtEnd, "such value") : "none"),
        "If the values grew over the steps before, the scheme is unstable, perhaps because its "
        "time step is too large: see the chart of the steps. Diagnose "
        "names the line. If these values are intended, set allow_non_finite for the buffer.",
        {{.options = {{"plot", "FILE", true}, {"chart", "steps"}}}});
    finding.count = count;
    finding.buffer = buffer;
    finding.index = result.firstIndex;
    finding.step = step;
    return finding;
}

} // namespace

StepWatcher::StepWatcher(Context &context, Monitor &monitor, const StepPlan &steps,
                         BufferSet &buffers)
    : m_stepCount(steps.count), m_stepsPerSample(ceilDiv(steps.count, maxSamples))
{
    for (const BufferSet::Buffer &buffer : buffers.all()) {
        const BufferPlan &plan = buffer.plan;
        if (!buffer.writable || plan.count == 0 || (plan.variable && plan.variable->isUnlisted))
            continue;
        Watched watched{&buffer, {}, swapGroupOf(buffer.name, steps.swaps)};
        monitor.enter(Stage::Allocate);
        bool skipsInitial = false;
        for (const std::string &name : watched.group) {
            const BufferSet::Buffer &member = buffers[name];
            watched.initialNonFinite = std::max(watched.initialNonFinite, countNonFinite(member));
            if (!member.plan.allowInitialNonFinite || member.filler->isAllZero())
                continue;
            skipsInitial = true;
            if (std::unique_ptr<DeviceBuffer> &copy = m_initialContents[&member]; !copy) {
                copy = context.allocateFor(member.plan, member.plan.bytes());
                copy->copyFrom(member.memory->storage());
            }
        }
        for (const Scalar scalar : BufferScan::scalarsOf(plan, context.device().api)) {
            monitor.enterBuild(MeasureOptions().buildTimeout);
            watched.scans.emplace_back(context, buffer, scalar, StepRunner::maxBatch, skipsInitial);
        }
        monitor.enter(Stage::Allocate);
        if (!watched.scans.empty())
            m_watched.push_back(std::move(watched));
    }
    rewind();
}

void StepWatcher::rewind()
{
    m_collectedSteps = 0;
    for (Watched &watched : m_watched) {
        watched.recentCounts.assign(watched.group.size(), watched.initialNonFinite);
        watched.history = {watched.buffer->name, {}, std::nullopt};
    }
}

void StepWatcher::enqueueScans(LaunchQueue &queue)
{
    for (Watched &watched : m_watched) {
        const auto initial = m_initialContents.find(watched.buffer->origin);
        for (BufferScan &scan : watched.scans)
            scan.enqueue(queue,
                         initial != m_initialContents.end() ? initial->second.get() : nullptr);
    }
}

void StepWatcher::collect()
{
    std::vector<ScanResult> byStep;
    for (Watched &watched : m_watched) {
        byStep.clear();
        for (BufferScan &scan : watched.scans) {
            const std::vector<ScanResult> results = scan.takeResults();
            byStep.resize(results.size());
            for (std::size_t i = 0; i < results.size(); ++i)
                byStep[i].merge(results[i]);
        }
        for (std::int64_t i = 0; i < std::ssize(byStep); ++i)
            record(watched, m_collectedSteps + i, byStep[i]);
    }
    m_collectedSteps += std::ssize(byStep);
}

void StepWatcher::record(Watched &watched, std::int64_t step, const ScanResult &result) const
{
    BufferHistory &history = watched.history;
    const std::int64_t count = result.sample.nonFinite;
    if (step % m_stepsPerSample == 0)
        history.samples.emplace_back();
    widen(history.samples.back(), result.sample);
    history.samples.back().nonFinite = std::max(history.samples.back().nonFinite, count);

    if (!history.firstBadStep && count > std::ranges::max(watched.recentCounts)) {
        history.firstBadStep = step;
        watched.atBadStep = result;
    }
    watched.recentCounts[step % std::ssize(watched.recentCounts)] = count;
}

StepHistory StepWatcher::history() const
{
    return {m_stepCount, m_stepsPerSample, mapped(m_watched, &Watched::history)};
}

std::optional<std::int64_t> StepWatcher::firstBadStep() const
{
    const std::vector<Finding> findings = withBadSteps({});
    return findings.empty() ? std::nullopt : findings[0].step;
}

std::vector<Finding> StepWatcher::withBadSteps(std::vector<Finding> atEnd) const
{
    std::vector<const Watched *> bad;
    for (const Watched &watched : m_watched) {
        if (watched.history.firstBadStep && !watched.buffer->plan.allowNonFinite)
            bad.push_back(&watched);
    }
    std::ranges::stable_sort(bad, {},
                             [](const Watched *each) { return each->history.firstBadStep; });

    // The buffers of a swap group hand their values on to each other, so only the first is named.
    std::vector<Finding> findings;
    std::vector<std::string> explained;
    for (const Watched *watched : bad) {
        const std::string &name = watched->buffer->name;
        if (contains(explained, name))
            continue;
        append(explained, watched->group);
        const auto last = std::ranges::find(atEnd, name, &Finding::buffer);
        findings.push_back(badStepFinding(name, *watched->history.firstBadStep, watched->atBadStep,
                                          last != atEnd.end() ? last->count.value_or(0) : 0));
    }
    std::erase_if(atEnd, [&](const Finding &each) { return contains(explained, each.buffer); });
    append(findings, atEnd);
    return findings;
}

} // namespace kwb
