#include "worker/execution/Measurement.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "worker/execution/OutputScan.h"
#include "worker/execution/VerdictBuilder.h"

#include <algorithm>

namespace kwb {
namespace {

/// One kind of check compares a launch that is cut into chunks with the same launch run whole. For
/// that check, this limits the chunk size so that even a quick launch is cut up. The first group
/// runs alone, so that the chunks after it start at an offset in each dimension.
MeasureOptions withForcedChunks(MeasureOptions options, const Plan &plan)
{
    constexpr std::int64_t minChunks = 4;
    if (!contains(plan.checks, Reference::Unchunked, &CheckPlan::reference))
        return options;
    for (int launch = 0; launch < std::ssize(plan.launches); ++launch) {
        const std::int64_t groups = volume(plan.launches[launch].groups);
        options.caps.push_back({{launch, 0, 1}, 1});
        options.caps.push_back({{launch, 0, groups}, ceilDiv(groups, minChunks)});
    }
    return options;
}

/// Runs all steps, and returns the swapped outputs that the last step did not change.
std::vector<std::string> runAndListSwappedOut(PreparedLaunches &launches, std::int64_t stepCount)
{
    launches.steps().runUntil(stepCount - 1);
    launches.steps().prepareNextStep();
    std::vector<BufferContents> before;
    for (const BufferSet::Buffer &buffer : launches.buffers().all()) {
        if (buffer.isSwapped && buffer.writable)
            before.push_back({buffer.name, buffer.toBlob()});
    }
    launches.steps().runUntil(stepCount);
    return namesOf(filtered(before, [&](const BufferContents &each) {
        return each.data == launches.buffers()[each.name].toBlob();
    }));
}

} // namespace

Measurement::Measurement(Context &context, Monitor &monitor, Plan plan, MeasureOptions options)
    : m_context(context), m_monitor(monitor), m_plan(std::move(plan)),
      m_options(withForcedChunks(std::move(options), m_plan)),
      m_launches(context, monitor, m_plan, m_plan.launches, m_options, Stage::Launch)
{}

Point Measurement::run()
{
    if (m_options.trialDuration)
        return {m_plan.n, Status::Ok, TimingSampler::timingOf(m_launches.runPass())};
    TimingSampler sampler(m_options.samples);
    if (m_plan.steps.count > 1)
        watchSteps(sampler);
    while (sampler.wantsMore()) {
        const Clock::time_point start = Clock::now();
        Pass pass = m_launches.runPass();
        sampler.add(std::move(pass), Clock::now() - start);
    }

    m_hasRun = true;
    Point point{m_plan.n, Status::Ok, sampler.timing()};
    point.work = m_plan.work;
    if (m_watcher)
        point.steps = m_watcher->history();
    point.timing->build = wholeNanoseconds(m_launches.buildTime());
    point.timing->transfer = m_launches.fillTime();
    checkOutput(point);
    point.timing->transfer = wholeNanoseconds(point.timing->transfer);
    append(point.findings, m_launches.notes());
    append(point.findings, m_context.driverFaults(point.status));
    return point;
}

void Measurement::watchSteps(TimingSampler &sampler)
{
    // The scans are not timed, but they come between the steps. That changes the time of steps
    // that are shorter than this, so such a pass is no sample.
    constexpr Milliseconds minUndisturbedStep{0.25};
    m_watcher.emplace(m_context, m_monitor, m_plan.steps, m_launches.buffers());
    const Clock::time_point start = Clock::now();
    Pass pass = m_launches.runPass(&*m_watcher);
    if (pass.time / static_cast<double>(m_plan.steps.count) >= minUndisturbedStep)
        sampler.add(std::move(pass), Clock::now() - start);
}

std::vector<CheckOutcome> Measurement::checkByLaunches(const CheckPlan &check)
{
    MeasureOptions options = m_options;
    options.caps.clear();
    if (check.reference == Reference::Unchunked) {
        options.chunk.reset();
        options.pause = false;
    }
    options.coldCache = false;
    const Plan baselinePlan{
        .n = m_plan.n, .program = check.program, .buffers = check.buffers, .steps = check.steps};
    PreparedLaunches reference(m_context, m_monitor,
                               check.reference == Reference::FirstConfiguration ? baselinePlan
                                                                                : m_plan,
                               check.launches, options, Stage::Check);
    std::vector<std::string> incomparable;
    if (check.reference == Reference::FirstConfiguration && check.actual.empty() &&
        check.steps.count != m_plan.steps.count)
        incomparable = runAndListSwappedOut(reference, check.steps.count);
    else
        reference.runPass();
    std::vector<CheckOutcome> outcomes =
        compareBuffers(check, m_launches.buffers(), reference.buffers());
    for (CheckOutcome &outcome : outcomes) {
        if (contains(incomparable, outcome.buffer))
            outcome = {.buffer = outcome.buffer,
                       .whyLeftOut = "holds the state before the last step, and the first "
                                     "configuration has another number of steps"};
    }
    return outcomes;
}

ArgumentList Measurement::arguments()
{
    return {m_launches.values(), mapped(m_plan.buffers, [this](const BufferPlan &buffer) {
                return m_launches.buffers()[buffer.name].plan.count;
            })};
}

Slice Measurement::read(const ReadSlice &request)
{
    constexpr std::int64_t maxSliceBytes = std::int64_t{16} << 20;
    m_monitor.enter(Stage::ReadBack);
    const BufferSet::Buffer &buffer = m_launches.buffers()[request.buffer];
    const BufferPlan &plan = buffer.plan;
    if (m_list && m_list->name() != plan.name) {
        m_list.reset();
        m_launches.steps().runUntil(m_plan.steps.count);
    }
    if (!m_list && m_hasRun && !plan.lengthResult.empty())
        m_list.emplace(m_launches, m_plan, plan);
    const std::int64_t length = m_list ? m_list->length() : plan.count;
    const std::int64_t first = std::clamp<std::int64_t>(request.first, 0, length);
    const auto part = m_list ? m_list->seek(first) : ListReader::Part{first, length - first};

    m_monitor.enter(Stage::ReadBack);
    const std::int64_t maxCount = std::min(part.count, ceilDiv(maxSliceBytes, plan.type.size));
    Slice slice{plan.type, length, first};
    slice.bytes.resize(std::clamp<std::int64_t>(request.count, 0, maxCount) * plan.type.size);
    if (!slice.bytes.empty())
        buffer.memory->read(part.indexInBuffer * plan.type.size, slice.bytes);
    return slice;
}

void Measurement::checkOutput(Point &point)
{
    m_monitor.enter(Stage::ReadBack);
    point.timing->transfer += timed([&] {
        point.findings = scanForNonFinite(m_launches.buffers());
        if (m_watcher)
            point.findings = m_watcher->withBadSteps(std::move(point.findings));
        for (const ResultPlan &result : m_plan.results)
            point.results.push_back(reduce(result, m_launches.buffers()[result.buffer]));
    });
    const bool finite = point.findings.empty();

    m_monitor.enter(Stage::Check);
    std::vector<CheckOutcome> outcomes;
    point.timing->check = timed([&] {
        BufferSet &buffers = m_launches.buffers();
        VerdictBuilder verdict(m_plan, buffers, point);
        for (const CheckPlan &check : m_plan.checks) {
            const std::vector<CheckOutcome> ofCheck =
                isFirstConfiguration(check) ? listOutputs(check, buffers)
                : check.launches.empty()    ? std::vector{runCheck(check, point, buffers)}
                                            : checkByLaunches(check);
            verdict.add(check, ofCheck);
            append(outcomes, ofCheck);
        }
        verdict.finish();
    });
    for (std::size_t i = 0; i < m_plan.results.size(); ++i) {
        if (needsCheck(m_plan.results[i].reduction))
            point.results[i].value = resultFromChecks(outcomes, m_plan.results[i]);
    }

    if (!finite)
        point.status = Status::NonFiniteOutput;
    else if (point.check == Verdict::Failed)
        point.status = Status::WrongResult;
}

} // namespace kwb
