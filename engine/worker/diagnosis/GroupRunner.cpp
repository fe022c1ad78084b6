#include "worker/diagnosis/GroupRunner.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/execution/Arguments.h"
#include "worker/execution/Limits.h"
#include "worker/execution/Variables.h"

#include <fmt/core.h>

#include <utility>

namespace kwb {
namespace {

constexpr std::int64_t guardBytes = std::int64_t{64} << 10;
constexpr Milliseconds chunkTarget{50};

} // namespace

GroupRunner::GroupRunner(Context &context, Monitor &monitor, const Plan &plan,
                         MeasureOptions options, Bounds bounds)
    : m_device(context.device()), m_monitor(monitor), m_plan(plan), m_options(std::move(options))
{
    monitor.enterBuild(m_options.buildTimeout);
    m_kernels = context.build(m_plan.program, m_plan.launches, true);

    monitor.enter(Stage::Allocate);
    if (bounds != Bounds::AsPlanned) {
        for (BufferPlan &buffer : m_plan.buffers)
            buffer.padding = buffer.inBoundsPadding;
    }
    m_plan.buffers = buffersWithVariables(m_plan, m_kernels, m_options.seed);
    BufferSet &buffers = m_buffers.emplace(m_plan.buffers, m_options.seed);
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
        bindArguments(m_kernels[i]->signature(), m_plan.launches[i], buffers);
        bindVariables(*m_kernels[i], buffers);
    }
    checkMemory(m_plan.buffers, m_device);
    buffers.allocate([&](const BufferSet::Buffer &buffer, std::int64_t bytes) {
        if (auto own = variableMemory(buffer.plan, m_kernels))
            return own;
        if (bounds != Bounds::Guarded || buffer.plan.variable || buffer.plan.image)
            return context.allocateFor(buffer.plan, bytes);
        // The guard zone also covers the removed padding, so that an access which hit the padding
        // in a plain run cannot crash here.
        const auto removed = findNamed(plan.buffers, buffer.name)->padding - buffer.plan.padding;
        const std::int64_t after = guardBytes + removed * buffer.plan.type.size;
        m_guarded.push_back({&buffer, context.allocateFor(buffer.plan, guardBytes + bytes + after),
                             guardBytes, after + bytes - buffer.plan.bytes()});
        return m_guarded.back().allocation->part(guardBytes, bytes);
    });
    reset();

    m_traits.resize(m_kernels.size());
    for (int launch = 0; launch < std::ssize(m_kernels); ++launch)
        substitute(launch, std::move(m_kernels[launch]));
}

void GroupRunner::substitute(int launch, std::unique_ptr<Kernel> kernel)
{
    m_traits.at(launch) =
        kernel->bind(bindArguments(kernel->signature(), m_plan.launches[launch], *m_buffers));
    bindVariables(*kernel, *m_buffers);
    // The replaced kernel keeps its build alive, in which the variables' buffers may lie.
    m_replacedKernels.push_back(std::exchange(m_kernels[launch], std::move(kernel)));
}

void GroupRunner::reset(char guard)
{
    m_monitor.enter(Stage::Allocate);
    if (!std::exchange(m_buffersAreInitial, true))
        m_buffers->restore();
    for (const GuardedBuffer &each : m_guarded) {
        each.allocation->write(0, std::string(each.bytesBefore, guard));
        each.allocation->write(each.bytesBefore + each.buffer->plan.bytes(),
                               std::string(each.bytesAfter, guard));
    }
}

std::vector<GroupSpan> GroupRunner::pieces(const GroupSpan &span, std::int64_t count) const
{
    const std::int64_t size = ceilDiv(span.count, isChunkable(span.launch) ? count : 1);
    std::vector<GroupSpan> all;
    for (std::int64_t done = 0; done < span.count; done += size)
        all.push_back({span.launch, span.first + done, std::min(size, span.count - done)});
    return all;
}

ChunkPlanner GroupRunner::plannerFor(const GroupSpan &span) const
{
    const std::int64_t all = whole(span.launch).count;
    const bool chunkable = isChunkable(span.launch);
    ChunkPlanner::Settings settings{m_plan.launches[span.launch].groups,
                                    chunkTarget,
                                    m_options.watchdog,
                                    chunkable ? m_device.computeUnits : all,
                                    chunkable ? m_traits[span.launch].groupsAtOnce : all,
                                    m_options.caps};
    std::erase_if(settings.caps,
                  [&](const ChunkCap &cap) { return cap.span.launch != span.launch; });
    settings.caps.push_back({{span.launch, span.first + span.count, all}});
    ChunkPlanner planner(std::move(settings));
    planner.beginPass();
    planner.skipTo(span.first);
    return planner;
}

void GroupRunner::run(const GroupSpan &span)
{
    // The size of a chunk (a part of a launch) that starts in the middle of the launch rests on no
    // earlier timing, so each chunk is allowed twice the user's time limit.
    const Milliseconds limit = 2 * m_options.watchdog.value_or(std::chrono::minutes(1));
    ChunkPlanner planner = plannerFor(span);
    for (std::int64_t done = 0; done < span.count;) {
        const Chunk chunk = planner.next();
        planner.record(chunk, runChunk(span.launch, chunk, limit));
        done += chunk.groups();
    }
}

void GroupRunner::runBefore(int launch)
{
    for (int earlier = 0; earlier < launch; ++earlier)
        run(whole(earlier));
}

Milliseconds GroupRunner::runChunk(int launch, const Chunk &chunk, Milliseconds limit)
{
    m_buffersAreInitial = false;
    if (std::exchange(m_traits[launch].compilesInFirstChunk, false))
        limit += m_options.buildTimeout;
    const std::string &name = m_plan.launches[launch].kernel;
    const auto startWatchdog = [&] {
        m_monitor.enter(Stage::Launch, name);
        m_monitor.setDeadline(limit, [name, limit] {
            return Failure::of(Status::Timeout, Stage::Launch,
                               fmt::format("A chunk of '{}' took over {}.", name, timeText(limit)),
                               "");
        });
    };
    Kernel &kernel = *m_kernels[launch];
    if (m_traits[launch].compilesAtEnqueue) {
        m_monitor.enterBuild(m_options.buildTimeout);
        kernel.enqueueAndAwaitStart(chunk.box, startWatchdog);
        startWatchdog();
    } else {
        startWatchdog();
        kernel.enqueue(chunk.box);
    }
    const Milliseconds time = kernel.awaitEnd();
    m_monitor.clearDeadline();
    return time;
}

} // namespace kwb
