#include "control/shrink/Probe.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/StoredPointers.h"
#include "common/model/Text.h"
#include "control/shrink/Evidence.h"
#include "control/studies/DiagnosisStudy.h"

namespace kwb {

Reply Probe::perform(Task task)
{
    Reply reply = m_perform(std::move(task));
    m_lastTask = Clock::now();
    if (const auto *failure = std::get_if<Failure>(&reply);
        failure && isDisconnection(failure->findings[0]))
        throw InputError("{}", failure->findings[0].message);
    return reply;
}

void Probe::stayResponsive()
{
    if (Clock::now() - m_lastTask > std::chrono::seconds(1))
        perform({device().api, ListDevices{}, "", device().machine});
}

Point Probe::diagnose(Scenario &scenario)
{
    Setup setup = m_setup;
    setup.devices.resize(1);
    DiagnosisStudy study(std::move(setup));
    while (std::optional<Task> task = study.next({})) {
        const bool isPlainRun = std::holds_alternative<Measure>(task->request);
        const Clock::time_point start = Clock::now();
        Reply reply = perform(std::move(*task));
        const auto *failure = std::get_if<Failure>(&reply);
        const bool failsToBuild =
            failure && failure->findings[0].stage == Stage::Build && isPlainRun;
        study.report({}, std::move(reply), Clock::now() - start);
        if (failsToBuild) // No fault of a running kernel could explain that.
            study.cancel();
    }
    scenario = study.bestGuess();
    return study.takeFinished().at(0).point;
}

PlainRun Probe::run(Plan plan, double patience)
{
    Measure request{device().index, std::move(plan), m_setup.options};
    if (request.options.watchdog)
        *request.options.watchdog *= patience;
    TimeoutTriage triage(device(), std::move(request), TimeoutTriage::Trial::Skip);
    std::optional<Point> point;
    while (!point)
        point = triage.handleReply(perform(triage.task()));
    return {point->findings, triage.hungGroup()};
}

std::optional<Blob> Probe::readBack(const BufferPlan &buffer)
{
    BlobWriter writer(buffer.name, buffer.bytes());
    for (std::int64_t first = 0, count = 1; first < count;) {
        const Reply reply = perform(Task::forDevice(
            device(), ReadSlice{buffer.name, first, std::numeric_limits<std::int64_t>::max()}));
        const auto *slice = std::get_if<Slice>(&reply);
        if (!slice || slice->bytes.empty())
            return std::nullopt;
        writer.append(slice->bytes);
        first += slice->count();
        count = slice->bufferCount;
    }
    return writer.finish();
}

PlainRun Probe::compare(const ShrinkCase &compared)
{
    const Device &other = m_setup.devices[1];
    const Plan first = compared.planFor(device());
    Plan second = compared.planFor(other);
    const Reply reference =
        perform(Task::forDevice(device(), Measure{device().index, first, m_setup.options, true}));
    if (const auto *failure = std::get_if<Failure>(&reference))
        return {failure->findings};

    const CheckSpec allowance =
        m_setup.scenario.checks.empty() ? CheckSpec() : m_setup.scenario.checks.back();
    for (const BufferPlan &buffer : first.buffers) {
        const BufferPlan *twin = findNamed(second.buffers, buffer.name);
        if (!twin || twin->type != buffer.type || twin->count != buffer.count ||
            holdsPointers(buffer.type))
            continue;
        if (const std::optional<Blob> output = readBack(buffer))
            second.checks.push_back({.reference = Reference::File,
                                     .actual = buffer.name,
                                     .tolerance = allowance.tolerance,
                                     .expected = *output,
                                     .maxDifference = allowance.maxDifference});
    }
    const Reply reply =
        perform(Task::forDevice(other, Measure{other.index, second, m_setup.options}));
    const auto *point = std::get_if<Point>(&reply);
    PlainRun outcome{
        point ? point->findings : std::get<Failure>(reply).findings, {}, second.checks};
    for (Finding &finding : outcome.findings) {
        constexpr std::string_view file = "the expected file";
        const std::size_t at = finding.message.find(file);
        if (finding.kind != nameOf(Status::WrongResult) || at == std::string::npos)
            continue;
        finding.kind = differenceKind;
        finding.message.replace(at, file.size(), "those of " + device().id());
        finding.message = "On " + other.id() + ", i" + finding.message.substr(1);
    }
    return outcome;
}

Faults Probe::examine(Plan plan, const Examining &examining)
{
    // The passes are told that the plain run has finished, and that they have all the time that
    // they need. Each request then gets its own limit.
    Point plainRun{.n = plan.n, .timing = Timing(), .findings = examining.symptoms};
    if (contains(examining.instruments, Instrument::Sanitizer)) // Otherwise it may be left out.
        plainRun.status = Status::Crash;
    for (Finding &symptom : plainRun.findings)
        symptom.step = std::min(symptom.step, std::optional(plan.steps.count - 1));
    Setup setup{.options = m_setup.options, .budget = m_setup.budget};
    setup.options.traps = {};
    DiagnosticPasses passes(setup, device(), std::move(plan), std::chrono::hours(1), plainRun,
                            examining.hungGroup);
    Faults faults{.wereSought = true, .areComplete = true};
    bool hasRun = false;
    while (std::optional<Task> task = passes.next()) {
        auto &request = std::get<Diagnose>(task->request);
        const bool isSnapshot = request.instrument == Instrument::Snapshot;
        if (!isSnapshot && !contains(examining.instruments, request.instrument)) {
            passes.report(Diagnosis(), {});
            continue;
        }
        request.trailsWanted.reset();
        request.budget.time = isSnapshot ? m_setup.budget.time : examining.time;
        if (examining.focus && !examining.hungGroup)
            request.focus = groupOfFinding(*examining.focus, request.plan.launches[request.launch]);
        for (GroupSpan &span : request.focus)
            span.launch = examining.hungGroup ? span.launch : request.launch;

        const Clock::time_point start = Clock::now();
        Reply reply = perform(std::move(*task));
        faults.longestPass = std::max<Milliseconds>(faults.longestPass, Clock::now() - start);
        const auto *diagnosis = std::get_if<Diagnosis>(&reply);
        hasRun = hasRun || (diagnosis && !isSnapshot);
        faults.wereSought = faults.wereSought && diagnosis;
        faults.areComplete = faults.wereSought && faults.areComplete &&
                             std::ranges::all_of(diagnosis->coverage, [](const Coverage &each) {
                                 return !each.ran || each.isComplete();
                             });
        passes.report(std::move(reply), {});
    }
    faults.findings = filtered(passes.findings(), isShrinkable);
    faults.wereSought = faults.wereSought && hasRun;
    faults.areComplete = faults.areComplete && hasRun;
    return faults;
}

std::vector<BufferContents> Probe::snapshot(Plan plan, int launch, std::optional<std::int64_t> step)
{
    plan.checks.clear();
    Diagnose request{device().index,       std::move(plan), m_setup.options,
                     Instrument::Snapshot, m_setup.budget,  launch};
    request.options.traps = {};
    request.step = step;
    Reply reply = perform(Task::forDevice(device(), std::move(request)));
    auto *diagnosis = std::get_if<Diagnosis>(&reply);
    return diagnosis ? std::move(diagnosis->snapshot) : std::vector<BufferContents>();
}

} // namespace kwb
