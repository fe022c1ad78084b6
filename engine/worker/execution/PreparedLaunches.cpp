#include "worker/execution/PreparedLaunches.h"

#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "worker/execution/Arguments.h"
#include "worker/execution/DriverCall.h"
#include "worker/execution/Limits.h"
#include "worker/execution/StepWatcher.h"
#include "worker/execution/Variables.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {

PreparedLaunches::PreparedLaunches(Context &context, Monitor &monitor, const Plan &plan,
                                   const std::vector<LaunchPlan> &launches,
                                   const MeasureOptions &options, Stage stage,
                                   const Builder &builder)
    : m_monitor(monitor), m_watchdog(options.watchdog.value_or(Milliseconds::max()))
{
    const Device &device = context.device();
    monitor.enterBuild(options.buildTimeout);
    const auto build = [&] {
        if (builder)
            return builder();
        return options.pause ? context.buildPausable(plan.program, launches)
                             : context.build(plan.program, launches, options.chunk.has_value());
    };
    m_buildTime = timed([&] { m_kernels = callDriver(options.traps, build); });

    monitor.enter(Stage::Allocate);
    BufferSet &buffers =
        m_buffers.emplace(buffersWithVariables(plan, m_kernels, options.seed), options.seed);
    for (std::size_t i = 0; i < launches.size(); ++i) {
        const Signature &signature = m_kernels[i]->signature();
        bindArguments(signature, launches[i], buffers);
        bindVariables(*m_kernels[i], buffers);
        for (std::size_t k = 0; k < signature.parameters.size(); ++k) {
            const Argument &argument = launches[i].arguments[k];
            if (signature.parameters[k].inConstantMemory && argument.kind == ArgumentKind::Buffer &&
                !isPartOfBuffer(argument))
                checkConstantBuffer(buffers[argument.buffer].plan, device);
        }
    }
    checkMemory(plan.buffers, device);
    for (const auto &[first, second] : plan.steps.swaps)
        buffers[first].isSwapped = buffers[second].isSwapped = true;

    monitor.enter(stage);
    for (const LaunchPlan &launch : launches)
        checkLaunch(launch, device);

    monitor.enter(Stage::Allocate);
    const auto allocator = [&](const BufferSet::Buffer &buffer, std::int64_t bytes) {
        return callDriver(options.traps, [&] { return context.allocateFor(buffer.plan, bytes); });
    };
    m_fillTime = timed([&] {
        buffers.allocate([&](const BufferSet::Buffer &buffer, std::int64_t bytes) {
            auto own = variableMemory(buffer.plan, m_kernels);
            return own ? std::move(own) : allocator(buffer, bytes);
        });
        if (buffers.bytes() <= device.memoryBytes / 8)
            buffers.keepInitialCopies(allocator);
    });
    // Some drivers report only the size of their first-level cache, or no size at all.
    const std::int64_t flushBytes = std::max<std::int64_t>(2 * device.cacheBytes, 128 << 20);
    if (options.coldCache)
        m_cacheFlushBuffer = allocator({}, std::min(flushBytes, device.maxBufferBytes / 4));

    monitor.enter(stage);
    m_runner.emplace(context, monitor, plan, buffers, options, stage);
    for (std::size_t i = 0; i < launches.size(); ++i) {
        Kernel &kernel = *m_kernels[i];
        const auto arguments = bindArguments(kernel.signature(), launches[i], buffers);
        append(m_values,
               valueArguments(kernel.signature(), launches[i], arguments, static_cast<int>(i)));
        const auto traits = callDriver(options.traps, [&] { return kernel.bind(arguments); });
        callDriver(options.traps, [&] { bindVariables(kernel, buffers); });
        m_runner->add(launches[i], kernel, traits,
                      addPausing(context, launches[i], kernel, traits, options));
        if (options.chunk && !traits.whyNotChunkable.empty())
            m_notes.push_back(
                {"not-chunked", Severity::Note,
                 fmt::format("'{}' {}, so it cannot be chunked and ran as one launch.",
                             launches[i].kernel, traits.whyNotChunkable),
                 traits.howToMakeChunkable, Stage::Launch});
    }
}

PausedLaunch *PreparedLaunches::addPausing(Context &context, const LaunchPlan &launch,
                                           Kernel &kernel, const Kernel::Traits &traits,
                                           const MeasureOptions &options)
{
    if (!options.pause || volume(launch.groups) == 0)
        return nullptr;
    const PausableKernel pausable = kernel.pausable();
    if (const auto note = notPausedNote(launch.kernel, pausable); note && !contains(m_notes, *note))
        m_notes.push_back(*note);
    return pausable.pauses()
               ? &m_pausedLaunches.emplace_back(context, launch, kernel, traits, options)
               : nullptr;
}

std::vector<Finding> PreparedLaunches::notes() const
{
    std::vector<Finding> notes = m_notes;
    for (const PausedLaunch &launch : m_pausedLaunches) {
        if (const auto note = launch.note(); note && !contains(notes, *note))
            notes.push_back(*note);
    }
    return notes;
}

void PreparedLaunches::rewind()
{
    m_monitor.enter(Stage::Allocate);
    m_runner->rewind();
    m_buffers->restore();
}

Pass PreparedLaunches::runPass(StepWatcher *watcher)
{
    if (!std::exchange(m_isFirstPass, false))
        rewind();
    if (watcher)
        watcher->rewind();
    if (m_cacheFlushBuffer)
        m_cacheFlushBuffer->clear();
    Pass pass = m_runner->runAll(watcher);
    // Some drivers compile during a kernel's first run. Such a pass has inflated times and was
    // allowed to exceed the watchdog's time limit, so it is repeated.
    const bool includesCompiling = pass.compiling > pass.time / 10 || pass.compiling > m_watchdog;
    return includesCompiling ? runPass(watcher) : pass;
}

} // namespace kwb
