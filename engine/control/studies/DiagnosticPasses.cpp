#include "control/studies/DiagnosticPasses.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/SourceChecks.h"
#include "common/model/StepFormula.h"
#include "common/model/Text.h"
#include "control/studies/CoverageText.h"
#include "control/studies/DiagnosisPhrases.h"
#include "control/studies/ExaminedSteps.h"
#include "control/studies/GuessNotes.h"
#include "control/studies/MergedFindings.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Time limit for a launch that is known to hang. The limit is long enough for a simulator to get
/// through the finite loops and reach the endless one.
constexpr Milliseconds maxHangTime{6000};

bool isPerLaunch(Instrument instrument)
{
    return instrument == Instrument::Snapshot || instrument == Instrument::Oclgrind ||
           instrument == Instrument::PtxChecks || instrument == Instrument::SourceChecks;
}

/// Whether the finding is a symptom: a bad output element or a crash in a kernel, either of which
/// can be traced to work-groups.
bool isSymptom(const Finding &finding)
{
    return finding.index ||
           (finding.kind == nameOf(Status::Crash) && finding.stage >= Stage::Launch);
}

/// Removes the sentence that starts with "Diagnose", which is pointless in a diagnosis.
std::string withoutAdviceToDiagnose(std::string advice)
{
    if (const std::size_t start = advice.find(" Diagnose "); start != advice.npos)
        advice.erase(start, advice.find('.', start) + 1 - start);
    return advice;
}

/// Whether the launch has no groups, while others have. Building its checks would only take their
/// time.
bool isTurnedOff(const Plan &plan, int launch)
{
    const auto runs = [](const LaunchPlan &each) { return volume(each.groups) > 0; };
    return !runs(plan.launches.at(launch)) && std::ranges::any_of(plan.launches, runs);
}

/// Makes the plan's buffers start with the contents that the earlier launches left in them.
void applySnapshot(Plan &plan, std::vector<BufferContents> snapshot)
{
    for (BufferContents &contents : snapshot) {
        // A buffer that the plan lacks is a variable that the scenario does not list.
        if (!findNamed(plan.buffers, contents.name))
            plan.buffers.push_back({.name = contents.name,
                                    .type = DataType::fromScalar(Scalar::UChar),
                                    .variable = VariableLink{contents.name, true, false, true}});
        BufferPlan &buffer = *findNamed(plan.buffers, contents.name);
        if (isGenerator(buffer.fill.kind))
            buffer.count = contents.data.bytes / buffer.type.size - buffer.padding;
        buffer.fill = {FillKind::Data, {}, std::move(contents.data)};
        buffer.isSnapshot = true;
    }
}

/// The checks see one step alone, so they cannot know that an overflow has built up over many.
void placeInStep(Finding &finding, std::optional<std::int64_t> step)
{
    finding.step = step;
    if (step > 0 && finding.kind == nameOf(Fault::FpOverflow))
        finding.advice = "If the values grew over the steps before, the scheme is unstable: try a "
                         "smaller time step. Otherwise: " +
                         finding.advice;
}

} // namespace

DiagnosticPasses::DiagnosticPasses(const Setup &setup, const Device &device, Plan plan,
                                   Milliseconds timeBudget, Point point,
                                   std::optional<GroupSpan> hungGroup)
    : m_device(device), m_request{device.index, std::move(plan), setup.options},
      m_point(std::move(point)), m_hungGroup(hungGroup)
{
    m_request.plan.checks.clear();
    m_request.budget = {timeBudget, setup.budget.memoryBytes};
    m_request.realDevice = device;
    m_request.trailsWanted.emplace();
    if (m_hungGroup)
        m_request.focus = {*m_hungGroup};
    if (const auto symptom = std::ranges::find_if(m_point.findings, isSymptom);
        symptom != m_point.findings.end())
        m_request.symptoms = {*symptom};

    if (m_request.plan.steps.count == 1) {
        addPasses(std::nullopt);
        return;
    }
    m_allSteps = m_request.plan;
    for (const std::int64_t step : stepsToExamine(m_allSteps.steps, m_point)) {
        m_pending.push_back({Instrument::Snapshot, 0, step});
        addPasses(step);
    }
}

void DiagnosticPasses::addPasses(std::optional<std::int64_t> step)
{
    const std::size_t first = m_pending.size();
    const bool cuda = m_device.api == Api::Cuda;
    // The locator searches for the work-groups that cause a symptom. A CUDA crash does not need it:
    // the checks that are inserted into the PTX run at the device's speed, and catch a bad access
    // before it faults. A symptom without a time step, such as a wrong value, is in the last step.
    const bool showsSymptom =
        !m_request.symptoms.empty() &&
        (!step || step == m_request.symptoms[0].step.value_or(m_allSteps.steps.count - 1));
    if (showsSymptom && !(cuda && m_point.status == Status::Crash))
        m_pending.push_back({Instrument::Locator});
    m_pending.push_back({Instrument::Patterns});
    for (int launch = 0; launch < std::ssize(m_request.plan.launches); ++launch) {
        if (isTurnedOff(m_request.plan, launch))
            continue;
        if (!cuda && !m_request.plan.program.isBinary())
            m_pending.push_back({Instrument::SourceChecks, launch});
        if (!cuda && launch > 0 && !m_request.plan.program.isBinary())
            m_pending.push_back({Instrument::Snapshot, launch});
        m_pending.push_back({cuda ? Instrument::PtxChecks : Instrument::Oclgrind, launch});
    }
    if (cuda)
        m_pending.push_back({Instrument::Sanitizer});
    for (std::size_t i = first; i < m_pending.size(); ++i)
        m_pending[i].step = step;
}

void DiagnosticPasses::beginStep(const Pass &pass, Diagnosis state)
{
    const std::int64_t step = state.step.value_or(0);
    for (Pass &each : m_pending)
        each.step = each.step == pass.step ? step : each.step;
    m_request.plan = planOfStep(m_allSteps, step);
    applySnapshot(m_request.plan, std::move(state.snapshot));
    append(m_point.findings, state.findings);
}

void DiagnosticPasses::reduceToTrial(std::vector<GroupSpan> focus, bool wantsTrails)
{
    if (!wantsTrails)
        m_request.trailsWanted.reset();
    m_request.focus = std::move(focus);
    std::erase_if(m_pending, [](const Pass &pass) { return !isPerLaunch(pass.instrument); });
}

/// The time budget of one pass, which is a run under one checking tool. The launches share the
/// remaining time evenly, so time that one launch does not use goes to the next.
Milliseconds DiagnosticPasses::timeFor(const Pass &pass) const
{
    const auto laterSteps =
        std::count_if(m_pending.begin() + 1, m_pending.end(), std::mem_fn(&Pass::beginsStep));
    const Milliseconds left =
        (m_request.budget.time - m_spent) / static_cast<double>(1 + laterSteps);
    if (pass.instrument == Instrument::Sanitizer)
        return left / 2;
    if (!isPerLaunch(pass.instrument) || pass.instrument == Instrument::Snapshot)
        return left / 5;
    const double sanitizerShare = m_device.api == Api::Cuda ? 0.5 : 0;
    double launchesLeft = 0;
    for (int launch = pass.launch; launch < std::ssize(m_request.plan.launches); ++launch)
        launchesLeft += isTurnedOff(m_request.plan, launch) ? 0 : 1;
    const Milliseconds share = 0.95 * left / (launchesLeft + sanitizerShare);
    if (pass.instrument == Instrument::SourceChecks)
        return share / 2;
    return hangs(pass) ? std::min(share, maxHangTime) : share;
}

/// compute-sanitizer is slow to start, and can add to the checks in the PTX only where those had a
/// gap, or have not explained a crash.
bool DiagnosticPasses::needsSanitizer(const Pass &pass) const
{
    const auto wasChecked = [&](const LaunchPlan &launch) {
        if (volume(launch.groups) == 0)
            return true;
        return std::ranges::any_of(m_point.coverage, [&](const Coverage &each) {
            return each.instrument == Instrument::PtxChecks && each.ran && each.groups > 0 &&
                   each.kernel == launch.kernel && each.step == pass.step;
        });
    };
    if (m_hasUncheckedAccesses)
        return true;
    return !hasErrorWithLine(m_findings) &&
           (m_point.status == Status::Crash ||
            !std::ranges::all_of(m_request.plan.launches, wasChecked));
}

std::optional<Task> DiagnosticPasses::next()
{
    for (; !m_pending.empty(); m_pending.pop_front()) {
        const Pass &pass = m_pending.front();
        if (pass.beginsStep() && pass.step == 0) {
            beginStep(pass, {});
            continue;
        }
        if (pass.instrument == Instrument::Sanitizer && !needsSanitizer(pass))
            continue;
        const bool needsWholeRun =
            pass.instrument == Instrument::Patterns ||
            (pass.instrument == Instrument::Sanitizer && m_point.status != Status::Crash);
        std::string whyNot;
        if (pass.instrument == Instrument::Oclgrind && m_request.plan.program.isBinary())
            whyNot = "It needs the OpenCL C source.";
        else if (m_spent >= m_request.budget.time)
            whyNot = "The time budget was spent.";
        else if (needsWholeRun && !m_point.timing)
            whyNot = "It needs a plain run that finishes.";
        else if (pass.instrument == Instrument::Sanitizer && pass.step &&
                 isFailure(m_point.status) && hasErrorWithLine(m_findings))
            whyNot = "It is slow to start, and the step's error was found without it.";
        else if (m_hungGroup && pass.launch > m_hungGroup->launch)
            whyNot = "An earlier launch does not finish.";
        else if (pass.instrument == Instrument::SourceChecks)
            whyNot = whyNoSourceChecks(pass);
        else if (pass.instrument == Instrument::Patterns &&
                 2 * m_point.timing->kernel / static_cast<double>(m_allSteps.steps.count) >
                     timeFor(pass))
            whyNot = "Its runs would not fit in the time budget.";

        if (!whyNot.empty()) {
            noteNotRun(m_point, pass, whyNot);
            continue;
        }
        Diagnose request = m_request;
        request.instrument = pass.instrument;
        request.launch = pass.launch;
        request.budget.time = timeFor(pass);
        request.hangs = hangs(pass);
        if (pass.beginsStep()) {
            request.plan = m_allSteps;
            request.step = pass.step;
            request.budget.time = m_request.budget.time;
        }
        applySnapshot(request.plan, std::exchange(m_snapshot, {}));
        if (pass.instrument == Instrument::Oclgrind)
            return Task{Api::OpenCl, std::move(request), "", m_device.machine};
        return Task::forDevice(m_device, std::move(request));
    }
    return std::nullopt;
}

/// Nothing can stop a checked OpenCL kernel, which takes several times as long as the plain one.
std::string DiagnosticPasses::whyNoSourceChecks(const Pass &pass) const
{
    constexpr double slowdown = 20;
    if (hangs(pass) || m_point.status == Status::Timeout)
        return "They need a launch that finishes.";
    const bool isRisky = m_device.type != DeviceType::Cpu && m_device.hasWatchdog != false &&
                         m_point.timing &&
                         slowdown * m_point.timing->longestChunk >
                             m_request.options.watchdog.value_or(Milliseconds::max());
    return isRisky ? "With them, a chunk could set off the driver's watchdog." : "";
}

void DiagnosticPasses::report(Reply reply, Milliseconds wallTime)
{
    const Pass pass = m_pending.front();
    // A slow compiler must not take the simulator's time.
    if (pass.instrument == Instrument::SourceChecks)
        wallTime = std::min(wallTime, timeFor(pass));
    m_pending.pop_front();
    // Running up to a step is no check, and takes as long as it took in the plain run.
    m_spent += pass.beginsStep() ? Milliseconds() : wallTime;
    if (const auto *failure = std::get_if<Failure>(&reply))
        return handleFailure(pass, *failure);

    Diagnosis &diagnosis = std::get<Diagnosis>(reply);
    if (pass.beginsStep())
        return beginStep(pass, std::move(diagnosis));
    takeTrails(pass, diagnosis);
    for (Coverage &coverage : diagnosis.coverage)
        coverage.step = pass.step;
    for (Finding &finding : diagnosis.findings)
        placeInStep(finding, pass.step);
    append(m_request.focus, diagnosis.suspects);
    append(m_point.coverage, diagnosis.coverage);
    m_hasUncheckedAccesses = m_hasUncheckedAccesses || diagnosis.hasUncheckedAccesses;
    m_snapshot = std::move(diagnosis.snapshot);
    if (pass.instrument == Instrument::SourceChecks)
        std::swap(m_foundOnDevice, diagnosis.findings);
    else if (pass.instrument == Instrument::Oclgrind)
        diagnosis.findings =
            mergedFindings(std::exchange(m_foundOnDevice, {}), std::move(diagnosis.findings));
    for (Finding &finding : diagnosis.findings)
        addFinding(std::move(finding), pass.instrument);
}

/// The checks on an OpenCL device record no values, so the Oclgrind pass that follows them gets the
/// trails of their findings.
void DiagnosticPasses::takeTrails(const Pass &pass, const Diagnosis &diagnosis)
{
    if (!m_request.trailsWanted || pass.instrument == Instrument::Snapshot)
        return;
    const std::vector<Finding> asked = std::exchange(
        *m_request.trailsWanted,
        pass.instrument == Instrument::SourceChecks ? diagnosis.findings : std::vector<Finding>());
    for (std::size_t i = 0; i < std::min(asked.size(), diagnosis.withTrails.size()); ++i) {
        const Finding &traced = diagnosis.withTrails[i];
        for (Finding &known : m_foundOnDevice) {
            if (known.trail.empty() && known.message.starts_with(asked[i].message) &&
                std::tie(known.file, known.line, known.workItem, known.step) ==
                    std::tie(traced.file, traced.line, traced.workItem, pass.step)) {
                known.message.replace(0, asked[i].message.size(), traced.message);
                known.index = traced.index;
                known.trail = traced.trail;
            }
        }
    }
}

void DiagnosticPasses::handleFailure(const Pass &pass, const Failure &failure)
{
    if (isDisconnection(failure.findings[0]) && std::ranges::none_of(m_findings, isDisconnection))
        m_findings.push_back(failure.findings[0]);
    if (pass.instrument == Instrument::Locator) {
        // The locator is meant to crash. Each crash narrows down the range of suspect groups.
        if (failure.status != Status::Crash || !failure.running ||
            contains(m_request.focus, *failure.running))
            return;
        m_request.focus = {*failure.running};
        if (failure.running->count > 1)
            m_pending.push_front(pass);
        return;
    }
    const Finding &why = failure.findings[0];
    std::string text = why.message;
    if (failure.status == Status::BuildError)
        text = (pass.instrument == Instrument::SourceChecks
                    ? "The driver cannot build the source with them: "
                    : "It cannot build the source: ") +
               text + (text.ends_with('.') ? "" : ".");
    else if (failure.status == Status::LaunchError || failure.status == Status::OutOfMemory)
        text += why.advice.empty() ? "" : ' ' + why.advice;

    if (pass.instrument != Instrument::Snapshot)
        return noteNotRun(m_point, pass, text);
    if (pass.beginsStep()) {
        for (; !m_pending.empty() && m_pending.front().step == pass.step; m_pending.pop_front())
            noteNotRun(m_point, m_pending.front(), "The steps before it failed. " + text);
        return;
    }
    noteNotRun(m_point, m_pending.front(),
               "The output of the earlier launches could not be read. " + text);
    m_pending.pop_front();
}

void DiagnosticPasses::noteNotRun(Point &point, const Pass &pass, std::string why) const
{
    if (pass.instrument == Instrument::Locator || pass.instrument == Instrument::Snapshot)
        return;
    Coverage coverage{.instrument = pass.instrument, .ran = false, .remark = std::move(why)};
    coverage.checks =
        m_device.api == Api::Cuda ? allPtxChecks(hangs(pass)) : allChecks(hangs(pass));
    if (pass.instrument == Instrument::Patterns)
        coverage.checks = {Fault::Uninitialised, Fault::OutOfBounds};
    else if (pass.instrument == Instrument::Sanitizer)
        coverage.checks = {Fault::OutOfBounds, Fault::Race};
    else if (pass.instrument == Instrument::SourceChecks)
        coverage.checks = allSourceChecks();
    if (isPerLaunch(pass.instrument))
        coverage.kernel = m_request.plan.launches[pass.launch].kernel;
    coverage.step = pass.step;
    point.coverage.push_back(std::move(coverage));
}

/// Adds a finding, and merges it with the same finding from another instrument or from another
/// launch of the same kernel.
void DiagnosticPasses::addFinding(Finding finding, Instrument instrument)
{
    // compute-sanitizer lets an out-of-bounds access happen, and then reports the races that the
    // access causes. Those races are not faults of their own.
    if (instrument == Instrument::Sanitizer &&
        contains(m_findings, nameOf(Fault::OutOfBounds), &Finding::kind))
        return;
    const auto duplicate = std::ranges::find_if(m_findings, [&](const Finding &known) {
        const bool sameLine = known.file == finding.file && known.line == finding.line;
        const bool otherBuffer = known.line && finding.line && !known.buffer.empty() &&
                                 !finding.buffer.empty() && known.buffer != finding.buffer;
        return known.kind == finding.kind && !otherBuffer &&
               (sameLine || !known.line || instrument == Instrument::Sanitizer);
    });
    if (duplicate != m_findings.end() && duplicate->line) {
        if (instrument != Instrument::Sanitizer && duplicate->step == finding.step)
            duplicate->count = duplicate->count.value_or(0) + finding.count.value_or(0);
        return;
    }
    if (duplicate != m_findings.end()) {
        if (!finding.line)
            return;
        m_findings.erase(duplicate);
        finding.message += " It shows on the real device too.";
    }

    const auto isGuessed = [&](const BufferPlan &buffer) {
        return buffer.countIsGuessed && !buffer.image &&
               (buffer.name == finding.buffer || !finding.line);
    };
    if (finding.kind == nameOf(Fault::OutOfBounds) &&
        std::ranges::any_of(m_request.plan.buffers, isGuessed)) {
        finding.advice +=
            finding.buffer.empty()
                ? " The buffers' sizes were guessed, and may be too small."
                : fmt::format(" The size of '{0}' was guessed from the kernel's own bounds; if it "
                              "should be larger, say so.",
                              finding.buffer);
        finding.remedies.push_back(
            chooseOption("arg", (finding.buffer.empty() ? "NAME" : finding.buffer) + "=COUNT"));
    }
    m_findings.push_back(std::move(finding));
}

Point DiagnosticPasses::result() const
{
    if (!m_foundOnDevice.empty()) { // The simulator has not run since they were found.
        DiagnosticPasses settled = *this;
        for (Finding &finding : std::exchange(settled.m_foundOnDevice, {}))
            settled.addFinding(std::move(finding), Instrument::SourceChecks);
        return settled.result();
    }
    Point point = m_point;
    for (const Pass &pass : m_pending)
        noteNotRun(point, pass, stoppedRemark);
    point.findings = m_findings;
    // A finding without a line or a buffer comes from the pass that fills memory with known bytes
    // (Instrument::Patterns). If an error with a line exists, that finding is probably just a
    // symptom of the error.
    const bool explained = hasErrorWithLine(m_findings);
    std::erase_if(point.findings, [&](const Finding &each) {
        return explained && !each.line && each.buffer.empty() && !isDisconnection(each);
    });
    std::ranges::stable_partition(point.findings,
                                  [](const Finding &each) { return each.line.has_value(); });
    for (Finding symptom : m_point.findings) {
        if (explained && symptom.severity == Severity::Error) {
            symptom.advice.clear();
            symptom.remedies.clear();
        }
        symptom.advice = withoutAdviceToDiagnose(symptom.advice);
        point.findings.push_back(std::move(symptom));
    }
    append(point.findings, coverageNotes(point.coverage));
    return point;
}

std::string DiagnosticPasses::activity() const
{
    const Pass &pass = m_pending.front();
    if (pass.beginsStep())
        return "running up to step " + digitGrouped(*pass.step);
    return wordsFor(pass.instrument).activity;
}

} // namespace kwb
