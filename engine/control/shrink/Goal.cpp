#include "control/shrink/Goal.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/guess/Alternatives.h"
#include "control/shrink/Evidence.h"
#include "control/studies/GuessNotes.h"

namespace kwb {
namespace {

/// How often an original that shows nothing is run again, in case it fails only sometimes.
constexpr int usualFirstRuns = 10;

std::optional<Finding> firstOf(const std::vector<Finding> &findings,
                               const std::function<bool(const Finding &)> &isWanted)
{
    for (const Severity severity : {Severity::Error, Severity::Warning}) {
        for (const Finding &finding : findings) {
            if (finding.severity == severity && isShrinkable(finding) && isWanted(finding))
                return finding;
        }
    }
    return std::nullopt;
}

bool isChosen(const Finding &finding, const ShrinkOptions &options)
{
    return (options.kind.empty() || finding.kind == options.kind) &&
           (!options.line || finding.line == options.line) &&
           (options.file.empty() || finding.file == options.file);
}

bool explains(const Finding &fault, const Finding &symptom)
{
    if (isOutcomeOfRun(fault) || !fault.line || symptom.stage <= Stage::Build)
        return false;
    if (symptom.kind == nameOf(Status::Timeout))
        return fault.kind == nameOf(Fault::Hang);
    if (symptom.kind == nameOf(Status::HostFpTrap)) // Its message names the trap in parentheses.
        return fault.kind.starts_with("fp-") &&
               symptom.message.find('(' + fault.kind.substr(3) + ')') != std::string::npos;
    if (symptom.kind == nameOf(Status::Crash))
        return fault.severity == Severity::Error && !fault.kind.starts_with("fp-");
    return symptom.kind == nameOf(Status::NonFiniteOutput) && fault.severity == Severity::Error;
}

ShrinkGoal goalFor(const Finding &chosen, const std::vector<Finding> &findings)
{
    ShrinkGoal goal{.known = filtered(findings, isShrinkable)};
    const std::string timeout(nameOf(Status::Timeout));
    // The kinds that are neither a fault nor an outcome, such as unsplittable, describe a timeout.
    if (isOutcomeOfRun(chosen))
        goal.symptom = chosen;
    else if (chosen.kind == timeout || !fromName<Fault>(chosen.kind))
        goal.symptom = Finding::forStatus(Status::Timeout, Stage::Launch, chosen.message, "");
    if (goal.symptom)
        goal.fault =
            firstOf(findings, [&](const Finding &each) { return explains(each, *goal.symptom); });
    else
        goal.fault = chosen;
    return goal;
}

InputError absenceError(const ShrinkOptions &options, const std::vector<Finding> &findings,
                        std::int64_t n, int runs)
{
    std::vector<std::string> others;
    for (const Finding &each : findings) {
        const std::string text =
            each.kind + (each.line ? fmt::format(" at line {}", *each.line) : "");
        if (each.severity != Severity::Note && !contains(others, text))
            others.push_back(text);
    }
    std::string remarks = others.empty() ? "" : " The findings are: " + joined(others, ", ") + '.';
    // A fault that a better guess has removed may be the very one that the user wants.
    std::vector<Remedy> remedies;
    for (const Finding &each : findings) {
        if (each.kind != revisedGuessKind)
            continue;
        remarks += fmt::format(" {} {}", each.message, each.advice);
        append(remedies, each.remedies);
    }
    return InputError("Nothing to shrink: no {}{} was found at n = {}, in a diagnosis{}.{}",
                      options.kind.empty() ? "error or warning" : options.kind,
                      options.line ? fmt::format(" at line {}", *options.line) : "",
                      digitGrouped(n), runs > 0 ? " and " + countText(runs, "further run") : "",
                      remarks)
        .withRemedies(std::move(remedies));
}

} // namespace

ShrinkStart findStart(Probe &probe, const ShrinkOptions &options)
{
    const std::vector<Device> &devices = probe.setup().devices;
    const std::int64_t n = probe.setup().range.values.at(0);
    Scenario scenario;
    std::vector<Finding> findings = probe.diagnose(scenario).findings;
    ShrinkOptions wanted = options;
    if (devices.size() > 1)
        wanted.kind = differenceKind;

    const auto choose = [&] {
        return firstOf(findings, [&](const Finding &each) { return isChosen(each, wanted); });
    };
    // A failure that depends on the order of work-groups may need several runs to show.
    const bool mayComeLater = !fromName<Fault>(wanted.kind) || wanted.kind == nameOf(Fault::Hang);
    int runs = 0;
    for (; !choose() && mayComeLater && runs < options.repeats.value_or(usualFirstRuns); ++runs)
        append(findings, devices.size() > 1
                             ? probe.compare(ShrinkCase::of(scenario, devices, n, false)).findings
                             : probe.run(resolve(scenario, devices[0], n)).findings);
    if (!choose())
        throw absenceError(wanted, findings, n, runs);

    ShrinkStart start{goalFor(*choose(), findings)};
    const bool keepsChecks =
        start.goal.symptom && start.goal.symptom->stage == Stage::Check && devices.size() == 1;
    start.cases = {ShrinkCase::of(scenario, devices, n, keepsChecks)};
    if (usesGuesses(scenario) && !start.goal.symptom) {
        const Revision harsher = stressDataFor(GuessReview(scenario, devices[0], n));
        if (!harsher.empty())
            start.cases.push_back(ShrinkCase::of(revised(scenario, harsher), devices, n, false));
    }
    for (ShrinkCase &each : start.cases)
        each.scenario.traps = probe.setup().options.traps;
    return start;
}

} // namespace kwb
