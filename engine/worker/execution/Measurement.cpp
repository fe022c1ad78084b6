#include "worker/execution/Measurement.h"

#include "worker/execution/Arguments.h"
#include "worker/execution/Inspection.h"
#include "worker/execution/Limits.h"
#include "worker/execution/Sampler.h"

#include <algorithm>
#include <fmt/core.h>

namespace kwb {
namespace {

template <class Action>
Milliseconds timed(Action &&action)
{
    const Clock::time_point start = Clock::now();
    action();
    return Clock::now() - start;
}

void append(std::vector<Finding> &findings, const std::vector<Finding> &more)
{
    findings.insert(findings.end(), more.begin(), more.end());
}

} // namespace

Measurement::Measurement(Context &context, Monitor &monitor, Plan plan, MeasureOptions options)
    : m_monitor(monitor), m_plan(std::move(plan)), m_options(std::move(options)),
      m_runner(context.device(), m_options, monitor)
{
    const std::vector<LaunchPlan> &launches = m_plan.launches;
    monitor.enterBuild(m_options.buildAllowance);
    m_buildTime = timed(
        [&] { m_kernels = context.build(m_plan.program, launches, m_options.chunk.has_value()); });

    monitor.enter(Stage::Allocate);
    BufferSet &buffers = m_buffers.emplace(m_plan.buffers, m_options.seed);
    for (std::size_t i = 0; i < launches.size(); ++i)
        bindArguments(m_kernels[i]->signature(), launches[i], buffers);
    checkMemory(m_plan.buffers, context.device());

    monitor.enter(Stage::Launch);
    for (const LaunchPlan &launch : launches)
        checkLaunch(launch, context.device());

    monitor.enter(Stage::Allocate);
    m_transferTime = timed([&] { buffers.allocate(context); });

    monitor.enter(Stage::Launch);
    for (std::size_t i = 0; i < launches.size(); ++i) {
        Kernel &kernel = *m_kernels[i];
        const auto traits = kernel.bind(bindArguments(kernel.signature(), launches[i], buffers));
        m_runner.add(launches[i], kernel, traits);
        if (m_options.chunk && !traits.whyNotChunkable.empty())
            m_notes.push_back(
                {"not-chunked", Severity::Note,
                 fmt::format("'{}' {}, so it cannot be chunked and ran as one launch.",
                             launches[i].kernel, traits.whyNotChunkable),
                 "To keep launches short, split the kernel where its groups meet.", Stage::Launch});
    }
}

Point Measurement::run()
{
    Sampler sampler(m_options.samples);
    for (bool fresh = true; sampler.wantsMore(); fresh = false) {
        const Clock::time_point start = Clock::now();
        if (!fresh) {
            m_monitor.enter(Stage::Allocate);
            m_buffers->restore();
        }
        Pass pass = m_runner.run();
        sampler.add(std::move(pass), Clock::now() - start);
    }

    Point point{m_plan.n, Status::Ok, sampler.timing()};
    point.timing->build = m_buildTime;
    point.timing->transfer = m_transferTime;
    inspect(point);
    append(point.findings, m_notes);
    return point;
}

Slice Measurement::read(const ReadSlice &request)
{
    constexpr std::int64_t largestSlice = std::int64_t{16} << 20;
    m_monitor.enter(Stage::ReadBack);
    const BufferSet::Buffer &buffer = (*m_buffers)[request.buffer];
    const BufferPlan &plan = buffer.plan;
    const std::int64_t first = std::clamp<std::int64_t>(request.first, 0, plan.count);
    const std::int64_t most = std::min(plan.count - first, ceilDiv(largestSlice, plan.type.size));
    Slice slice{plan.type, plan.count, first};
    slice.bytes.resize(std::clamp<std::int64_t>(request.count, 0, most) * plan.type.size);
    if (!slice.bytes.empty())
        buffer.memory->read(first * plan.type.size, slice.bytes);
    return slice;
}

void Measurement::inspect(Point &point)
{
    m_monitor.enter(Stage::ReadBack);
    point.timing->transfer += timed([&] {
        point.findings = scanForNonFinite(*m_buffers);
        for (const ResultPlan &result : m_plan.results)
            point.results.push_back(reduce(result, (*m_buffers)[result.buffer]));
    });
    const bool finite = point.findings.empty();

    m_monitor.enter(Stage::Check);
    std::vector<Finding> wrong;
    point.timing->check = timed([&] {
        for (const CheckPlan &check : m_plan.checks)
            append(wrong, runCheck(check, point, *m_buffers));
    });
    append(point.findings, wrong);

    if (!m_plan.checks.empty())
        point.check = wrong.empty() ? Verdict::Passed : Verdict::Failed;
    if (!finite)
        point.status = Status::NonFiniteOutput;
    else if (!wrong.empty())
        point.status = Status::WrongResult;
}

} // namespace kwb
