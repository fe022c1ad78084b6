#include "control/shrink/ShrinkStudy.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/ReferenceOptions.h"
#include "control/shrink/Layout.h"
#include "control/shrink/Reducers.h"
#include "control/shrink/SourceReducer.h"

namespace kwb {
namespace {

/// While the source is being cut, a launch keeps this many work-items. The sound ones among them
/// show whether an edit has deleted a guard.
constexpr std::int64_t witnessItems = 128;

Setup checkedSetup(Setup setup, const ShrinkOptions &options)
{
    requireConsent(setup.scenario);
    setup.setKind(StudyKind::Diagnose, true);
    const bool wantsDifference = options.kind == differenceKind;
    if (!options.kind.empty() && !contains(shrinkableKinds(), options.kind))
        throw InputError("unknown kind '{}'{}", options.kind,
                         suggestion(options.kind, shrinkableKinds()))
            .withPrefix("--kind: ");
    if (setup.devices.size() > 2 ||
        (!options.kind.empty() && wantsDifference != (setup.devices.size() == 2)))
        throw InputError("shrinking takes one device, or two for the kind {}", differenceKind);
    return setup;
}

/// A kernel that did not build has no arguments, so only that failure can be shrunk.
ShrinkOptions restricted(ShrinkOptions options, const std::optional<Failure> &unbuildable)
{
    if (!unbuildable)
        return options;
    const std::string kind(nameOf(unbuildable->status));
    if (!options.kind.empty() && options.kind != kind)
        throw InputError(
            "the kernel does not build, so it cannot show a finding of the kind {}: {}",
            options.kind, unbuildable->findings[0].message);
    options.kind = kind;
    return options;
}

/// Gives a source a name without folders, and without the #line directives that name other files.
void layOut(SourceSpec &source, Scenario &scenario, ShrinkGoal &goal)
{
    std::string name = std::filesystem::path(source.file.text).filename().string();
    if (source.form != ProgramForm::Source) {
        scenario.inputs[name] = scenario.inputs.at(source.file.text);
        source.file = {name};
        return;
    }
    if (apiOfFile(name) != source.api)
        name =
            std::filesystem::path(name).stem().string() + (source.api == Api::Cuda ? ".cu" : ".cl");
    Layout layout(source.text, source.file.text);
    for (std::optional<Finding> *finding : {&goal.fault, &goal.symptom}) {
        if (!*finding || !(*finding)->line)
            continue;
        Finding &moved = **finding;
        if (const std::optional<std::int64_t> line = layout.lineOf(moved.file, *moved.line)) {
            moved.file = name;
            moved.line = line;
            layout.annotate(*line, moved.kind);
        }
    }
    source = {source.api, source.deviceType, {name}, source.overrides, layout.text()};
}

/// Makes the first device's output the expected one, so that a run on the second shows the finding.
void expectFirstOutput(ShrinkCase &shrunk, const Sighting &sighting)
{
    for (const CheckPlan &check : sighting.expected) {
        if (check.actual == sighting.symptom->buffer)
            shrunk.scenario.checks = {
                {.reference = Reference::File,
                 .actual = {check.actual},
                 .tolerance = check.tolerance,
                 .file = {shrunk.addFile(check.actual + ".expected", check.expected)},
                 .maxDifference = check.maxDifference}};
    }
}

} // namespace

ShrinkStudy::ShrinkStudy(Setup setup, ShrinkOptions options,
                         const std::optional<Failure> &unbuildable)
    : m_options(restricted(std::move(options), unbuildable)),
      m_probe(checkedSetup(std::move(setup), m_options),
              [this](Task task) { return m_thread.perform(std::move(task)); }),
      m_thread([this] { run(); })
{}

void ShrinkStudy::run()
{
    try {
        ShrinkStart start = findStart(m_probe, m_options);
        m_activity = "repeating the original";
        m_oracle.emplace(m_probe, std::move(start), m_options.repeats);
        reduce();
        return confirm();
    } catch (const TasksCancelled &) {
        m_remarks.emplace_back("Shrinking was stopped, so a smaller case may exist.");
    } catch (const std::exception &error) {
        m_problem = asInputError(error);
        m_remarks.push_back("Shrinking ended early: " + m_problem.message());
    }
    try {
        if (m_oracle)
            m_result = resultFor(m_oracle->accepted().back());
    } catch (const std::exception &error) {
        m_problem = asInputError(error);
    }
}

void ShrinkStudy::reduce()
{
    Oracle &oracle = *m_oracle;
    SourceReducer source(oracle);
    const std::int64_t fewestItems = oracle.goal().isInBuild() ? 1 : witnessItems;
    m_activity = "cutting steps, launches and work-items";
    reduceSteps(oracle);
    reduceProblemSize(oracle, fewestItems);
    reduceLaunches(oracle);
    // A launch that is cut no longer follows n, so a cheap one is left for later.
    if (mostWorkItems(oracle.plan()) > 4 * fewestItems)
        reduceGroups(oracle, fewestItems);
    m_activity = "cutting the source";
    source.dropUnreachable();
    source.reduceCode();
    m_activity = "cutting work-items and data";
    reduceProblemSize(oracle, 1);
    source.dropKernelParameters();
    simplifyScenario(oracle);
    reduceContents(oracle);
    reduceGroups(oracle, 1);
    reduceGroupSizes(oracle);
    reduceBufferSizes(oracle);
    reduceContents(oracle);
    inlineSmallFiles(oracle);

    if (!source.whyLimited().empty())
        m_remarks.push_back("Only whole declarations were cut from the source. " +
                            source.whyLimited());
    if (!oracle.best().hasEditableSource())
        m_remarks.emplace_back(oracle.best().scenario.sources.size() > 1
                                   ? "The devices run different sources, so those were not cut."
                                   : "The program is a binary, so it was not cut.");
    if (oracle.goal().isUnchecked)
        m_remarks.emplace_back(
            "No instrument could examine the kernel, so the smaller case was not "
            "checked for faults that the original lacks.");
}

/// The candidates of a diagnosis's fault ran only under an instrument, and none ran as it is laid
/// out. If the smallest does not hold up, ever earlier ones are tried.
void ShrinkStudy::confirm()
{
    m_activity = "checking the result";
    const std::vector<Oracle::Accepted> &accepted = m_oracle->accepted();
    for (std::size_t back = 1;; back = std::min(2 * back, accepted.size())) {
        ShrinkResult result = resultFor(accepted[accepted.size() - back]);
        ShrinkCase observed = result.smallest;
        if (result.found.hasSymptom(differenceKind))
            observed.scenario.checks.clear();
        Sighting sighting;
        result.confirmation = m_oracle->confirm(observed, result.found, sighting);
        if (result.confirmation->hits > 0) {
            result.found.symptom = sighting.symptom;
            result.found.fault = sighting.fault;
            result.found.known = sighting.faults.findings;
            expectFirstOutput(result.smallest, sighting);
        }
        if (result.confirmation->hits > 0 || back == 1)
            m_result = std::move(result);
        if (m_result->confirmation->hits > 0 || back == accepted.size())
            return;
    }
}

ShrinkResult ShrinkStudy::resultFor(const Oracle::Accepted &accepted)
{
    const Device &device = m_probe.device();
    const ShrinkCase &original = m_oracle->accepted()[0].shrunk;
    const Plan originalPlan = original.planFor(device);
    const Sighting &first = m_oracle->accepted()[0].sighting;
    ShrinkResult result{.smallest = accepted.shrunk,
                        .devices = m_probe.setup().devices,
                        .options = m_probe.setup().options,
                        .original = {first.symptom, first.fault},
                        .found = {accepted.sighting.symptom, accepted.sighting.fault},
                        .before = CaseSize::of(original, originalPlan),
                        .candidates = m_oracle->candidatesRun(),
                        .originalTally = m_oracle->originalTally(),
                        .hadData = std::ranges::any_of(originalPlan.buffers, hasSpeltOutContents),
                        .remarks = m_remarks};
    Scenario &scenario = result.smallest.scenario;
    for (SourceSpec &source : scenario.sources)
        layOut(source, scenario, result.found);
    scenario.range = {std::to_string(result.smallest.n)};
    expectFirstOutput(result.smallest, accepted.sighting);
    result.after = CaseSize::of(result.smallest, result.smallest.planFor(device));
    return result;
}

StudyProgress ShrinkStudy::progress(const WorkerSlot & /*slot*/, const Progress &worker,
                                    Milliseconds /*elapsed*/) const
{
    StudyProgress progress{.n = m_probe.setup().range.values.at(0),
                           .totalPoints = 0,
                           .worker = worker,
                           .step = m_activity};
    if (m_oracle) {
        const CaseSize &size = m_oracle->bestSize();
        progress.n = m_oracle->best().n;
        progress.step += fmt::format(" ({}{} and {} left)",
                                     size.lines > 0 ? countText(size.lines, "line") + ", " : "",
                                     countText(size.workItems, "work-item"), bytesText(size.bytes));
    }
    return progress;
}

} // namespace kwb
