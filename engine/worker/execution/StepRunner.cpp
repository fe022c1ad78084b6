#include "worker/execution/StepRunner.h"

#include "common/model/ChunkTarget.h"
#include "common/model/Remedies.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "worker/execution/DriverCall.h"
#include "worker/execution/StepWatcher.h"
#include "worker/execution/TimingSampler.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Only a single step times each launch, so one runs at least this often.
constexpr Milliseconds singleStepInterval{250};
/// A batch has at most this many times as many steps as the one before it.
constexpr std::int64_t maxBatchGrowth = 4;

MeasureOptions withoutCaps(MeasureOptions options)
{
    options.caps.clear();
    options.trialDuration.reset();
    return options;
}

/// Adds the times of later steps to a pass, whose size stays bounded.
void extend(Pass &pass, Pass later)
{
    for (ChunkTime &chunk : later.chunks) {
        chunk.number += pass.chunkCount;
        pass.chunks.push_back(chunk);
    }
    if (pass.chunks.size() > 4 * TimingSampler::maxChunkTimes)
        pass.chunks = TimingSampler::downsampled(pass.chunks);
    for (std::size_t i = 0; i < pass.launches.size(); ++i)
        later.launches[i].time += pass.launches[i].time;
    pass.launches = std::move(later.launches);
    pass.chunkCount += later.chunkCount;
    pass.pauses += later.pauses;
    pass.time += later.time;
    pass.compiling += later.compiling;
}

} // namespace

StepRunner::StepRunner(Context &context, Monitor &monitor, const Plan &plan, BufferSet &buffers,
                       const MeasureOptions &options, Stage stage)
    : m_context(context), m_monitor(monitor), m_stepCount(plan.steps.count),
      m_mayBatch(!swapsMoveStoredPointers(plan)), m_options(options), m_stage(stage),
      m_arguments(plan.steps.swaps, buffers),
      m_earlySteps(context.device(), withoutCaps(options), monitor, stage),
      m_laterSteps(context.device(), options, monitor, stage)
{}

void StepRunner::add(const LaunchPlan &launch, Kernel &kernel, const Kernel::Traits &traits,
                     PausedLaunch *paused)
{
    m_mayBatch = m_mayBatch && !paused;
    m_arguments.add(launch, kernel);
    m_earlySteps.add(launch, kernel, traits, paused);
    m_laterSteps.add(launch, kernel, traits, paused);
    if (volume(launch.groups) == 0)
        return;
    m_onlyKernel = m_kernels.empty() ? launch.kernel : "";
    m_kernels.push_back(&kernel);
}

void StepRunner::rewind()
{
    m_arguments.rewind();
    m_nextStep = 0;
    m_batchSize = 1;
    ++m_passNumber;
}

Pass StepRunner::runAll(StepWatcher *watcher)
{
    if (!m_options.trialDuration)
        return runUntil(m_stepCount, watcher);
    runUntil(m_options.singleStepsFrom.value_or(0));
    return runUntil(m_nextStep + 1);
}

Pass StepRunner::runUntil(std::int64_t end, StepWatcher *watcher)
{
    Pass pass;
    while (m_nextStep < end) {
        const std::int64_t steps = nextBatchSize(end);
        const Clock::time_point start = Clock::now();
        extend(pass, steps > 1 ? runBatch(steps, watcher) : runSingleStep(watcher));
        adaptBatchSize(steps, Clock::now() - start);
        m_nextStep += steps;
        if (m_nextStep == 1)
            m_firstStepEndedAt = Clock::now();
    }
    m_monitor.announceStep(std::nullopt, false);
    return pass;
}

std::int64_t StepRunner::nextBatchSize(std::int64_t end) const
{
    // A batch runs each launch whole, which is safe only if the last single step did so too.
    if (!m_mayBatch || m_kernels.empty() || m_lastSingleStep.chunkCount != std::ssize(m_kernels) ||
        Clock::now() - m_lastSingleStepAt > singleStepInterval)
        return 1;
    end = std::min(end, m_options.singleStepsFrom.value_or(end));
    return std::clamp<std::int64_t>(end - m_nextStep, 1, m_batchSize);
}

void StepRunner::adaptBatchSize(std::int64_t steps, Milliseconds wallTime)
{
    const Milliseconds each = wallTime / static_cast<double>(steps);
    const auto most = static_cast<double>(std::min(maxBatch, maxBatchGrowth * m_batchSize));
    m_batchSize = static_cast<std::int64_t>(std::clamp(chunkTarget(m_options) / each, 1.0, most));
}

PassPosition StepRunner::position() const
{
    PassPosition here{m_passNumber, m_nextStep, m_stepCount, std::nullopt};
    // The first step is left out of the estimate, because a driver may compile during it.
    if (m_nextStep > 1)
        here.timePerStep =
            Milliseconds(Clock::now() - m_firstStepEndedAt) / static_cast<double>(m_nextStep - 1);
    return here;
}

LaunchQueue &StepRunner::queue()
{
    if (!m_queue)
        m_queue = m_context.createLaunchQueue();
    return *m_queue;
}

Pass StepRunner::runSingleStep(StepWatcher *watcher)
{
    if (m_stepCount > 1)
        m_monitor.announceStep(m_nextStep, true);
    m_arguments.prepare(m_nextStep);
    const bool isEarly = m_nextStep < m_options.singleStepsFrom.value_or(0);
    m_lastSingleStep = (isEarly ? m_earlySteps : m_laterSteps).run(position());
    if (watcher) {
        // A driver may compile the watcher's kernels when they are first enqueued.
        m_monitor.setDeadline(m_options.buildTimeout, [] {
            return Failure::of(Status::Timeout, Stage::Launch,
                               "The device did not finish scanning the buffers after a step.",
                               "Run the point again.");
        });
        watcher->enqueueScans(queue());
        queue().awaitEnd();
        m_monitor.clearDeadline();
        watcher->collect();
    }
    m_lastSingleStepAt = Clock::now();
    return m_lastSingleStep;
}

Pass StepRunner::runBatch(std::int64_t steps, StepWatcher *watcher)
{
    const std::int64_t first = m_nextStep;
    m_monitor.announceStep(first, false);
    m_monitor.enter(m_stage, m_onlyKernel);
    const PassPosition here = position();
    m_monitor.advance(m_passNumber, here.fraction(0), here.timeLeft(0));
    const auto overrun = [first, steps, stage = m_stage] {
        return Failure::of(Status::Timeout, stage,
                           fmt::format("Steps {} to {} together overran the watchdog.",
                                       digitGrouped(first), digitGrouped(first + steps - 1)),
                           "Check that the kernel's loops end, or allow more time.",
                           {chooseOption("watchdog", "T")});
    };
    if (m_options.watchdog)
        m_monitor.setDeadline(*m_options.watchdog + PassRunner::watchdogGrace, overrun);

    // The watcher's scans must not be timed, so with a watcher each step is an interval of its own.
    for (std::int64_t done = 0; done < steps; ++done) {
        m_arguments.prepare(first + done);
        for (std::size_t i = 0; i < m_kernels.size(); ++i) {
            const LaunchQueue::Marks marks{i == 0 && (watcher || done == 0),
                                           i + 1 == m_kernels.size() &&
                                               (watcher || done + 1 == steps)};
            callDriver(m_options.traps, [&] { queue().enqueue(*m_kernels[i], marks); });
        }
        if (watcher)
            watcher->enqueueScans(queue());
    }
    const Milliseconds time = queue().awaitEnd();
    m_monitor.clearDeadline();
    if (m_options.watchdog && time > *m_options.watchdog)
        throw WorkError(overrun());
    if (watcher)
        watcher->collect();
    return shareOut(time, steps);
}

Pass StepRunner::shareOut(Milliseconds time, std::int64_t steps) const
{
    Pass pass = m_lastSingleStep;
    for (ChunkTime &chunk : pass.chunks) {
        const double share = m_lastSingleStep.time > Milliseconds::zero()
                                 ? chunk.time / m_lastSingleStep.time
                                 : 1 / static_cast<double>(pass.chunks.size());
        pass.launches[chunk.launch].time = time * share;
        chunk.time = time * share / static_cast<double>(steps);
    }
    pass.chunkCount *= steps;
    pass.time = time;
    pass.compiling = {};
    return pass;
}

} // namespace kwb
