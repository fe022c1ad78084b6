#include "control/scheduler/ReferenceRuns.h"

#include "common/model/Lists.h"
#include "common/protocol/Codec.h"

#include <QCoreApplication>

namespace kwb {
namespace {

/// Encodes the parts of a request that decide what its reference command is given. The program and
/// the launch sizes are left out, since those are what tuning varies.
std::string inputsOf(const Measure &request)
{
    Measure inputs{.plan = {.buffers = request.plan.buffers}};
    inputs.options.seed = request.options.seed;
    inputs.plan.steps.count = request.plan.steps.count;
    for (BufferPlan &buffer : inputs.plan.buffers) {
        buffer.padding = buffer.inBoundsPadding = 0;
        if (buffer.variable && (buffer.variable->keepsInitialValue || buffer.variable->coversWhole))
            inputs.plan.program = request.plan.program;
    }
    for (const LaunchPlan &launch : request.plan.launches)
        inputs.plan.launches.push_back(
            {.kernel = launch.kernel,
             .arguments = filtered(launch.arguments, [](const Argument &each) {
                 return each.kind != ArgumentKind::LocalMemory;
             })});
    return toFrame(Request(std::move(inputs)));
}

} // namespace

void ReferenceRuns::clear()
{
    m_entries.clear();
    QCoreApplication::removePostedEvents(&m_answers);
}

void ReferenceRuns::submit(WorkerHost &host, Job job, std::function<void()> commandStarted)
{
    const auto *measure = std::get_if<Measure>(&job.request);
    if (!measure || !contains(measure->plan.checks, Reference::Command, &CheckPlan::reference))
        return host.submit(std::move(job));
    std::string inputs = inputsOf(*measure);
    const auto found = std::ranges::find(m_entries, inputs, &Entry::inputs);
    const bool isNew = found == m_entries.end();
    if (isNew)
        m_entries.push_back({std::move(inputs)});
    else
        m_entries.splice(m_entries.end(), m_entries, found);
    // Expected values take as much room as the outputs, so only a few are kept.
    constexpr std::size_t maxKept = 8;
    while (m_entries.size() > maxKept && !m_entries.front().run)
        m_entries.pop_front();

    Entry &entry = m_entries.back();
    WaitingJob waiting{&host, std::move(job), std::move(commandStarted)};
    if (!isNew && !entry.run)
        return pass(std::move(waiting), entry.outcome);
    entry.waiting.push_back(std::move(waiting));
    if (isNew)
        start(entry);
}

void ReferenceRuns::start(Entry &entry)
{
    const WaitingJob &first = entry.waiting.front();
    entry.run = std::make_unique<ReferenceRun>(
        *first.host, first.job,
        ReferenceRun::Callbacks{
            m_printer, first.commandStarted,
            [this, &entry](ReferenceRun::Outcome outcome) { finish(entry, std::move(outcome)); }});
}

void ReferenceRuns::finish(Entry &entry, ReferenceRun::Outcome outcome)
{
    entry.run.reset();
    const auto *failure = std::get_if<Failure>(&outcome);
    if (!failure || failure->status == Status::Skipped) {
        entry.outcome = std::move(outcome);
        for (WaitingJob &waiting : std::exchange(entry.waiting, {}))
            pass(std::move(waiting), entry.outcome);
        return;
    }
    // A worker's failure, such as a build error, concerns only the job that met it.
    pass(std::move(entry.waiting.front()), outcome);
    entry.waiting.erase(entry.waiting.begin());
    if (entry.waiting.empty())
        m_entries.remove_if([&](const Entry &each) { return &each == &entry; });
    else
        start(entry);
}

void ReferenceRuns::pass(WaitingJob waiting, const ReferenceRun::Outcome &outcome)
{
    if (const auto *failure = std::get_if<Failure>(&outcome)) {
        // A job is never answered before submit() has returned.
        QMetaObject::invokeMethod(
            &m_answers, [done = waiting.job.done, reply = *failure] { done(reply, {}); },
            Qt::QueuedConnection);
        return;
    }
    std::vector<CheckPlan> &checks = std::get<Measure>(waiting.job.request).plan.checks;
    const auto found = std::ranges::find(checks, Reference::Command, &CheckPlan::reference);
    CheckPlan check = *found;
    checks.erase(found);
    check.command = {};
    for (const BufferContents &expected : std::get<std::vector<BufferContents>>(outcome)) {
        check.actual = expected.name;
        check.expected = expected.data;
        checks.push_back(check);
    }
    waiting.host->submit(std::move(waiting.job));
}

} // namespace kwb
