// Decides whether the absence of a finding means anything. A run that did not build, was stopped,
// or looked at only some of the work-groups has not shown that a defect is gone.

#include "common/model/Lists.h"
#include "common/model/LossKinds.h"
#include "common/model/Text.h"
#include "control/results/FindingChanges.h"
#include "control/studies/DiagnosisPhrases.h"
#include "control/studies/GuessNotes.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Whether an instrument looked for a fault in all work-groups of all launches of a kernel.
bool isCoveredBy(Instrument instrument, Fault fault, const std::vector<Coverage> &ofKernel)
{
    bool hasLooked = false;
    for (const Coverage &each : ofKernel) {
        const bool looks = contains(each.checks, fault);
        // A pass that ends early does not list unwritten outputs among its checks.
        if (each.instrument != instrument || (!looks && fault != Fault::UnwrittenOutput))
            continue;
        // A remark on the checks on the device names code that they leave out.
        const bool hasGap = instrument == Instrument::SourceChecks && !each.remark.empty();
        if (!each.isComplete() || hasGap)
            return false;
        hasLooked = hasLooked || looks;
    }
    return hasLooked;
}

std::string whyKernelIsUnchecked(const Finding &defect, Fault fault, const std::string &kernel,
                                 const std::vector<Coverage> &coverage)
{
    // Patterns name no line, and compute-sanitizer sees only some faults of each kind.
    const std::vector<Coverage> ofKernel = filtered(coverage, [&](const Coverage &each) {
        return (each.kernel == kernel || each.kernel.empty()) &&
               each.instrument != Instrument::Sanitizer &&
               (each.instrument != Instrument::Patterns || !defect.line);
    });
    std::string why = fmt::format("No check looked for {} in all of '{}'.", defect.kind, kernel);
    for (const Coverage &each : ofKernel) {
        if (isCoveredBy(each.instrument, fault, ofKernel))
            return {};
        if (each.ran && !each.isComplete() && contains(each.checks, fault))
            why = fmt::format("It was not found in {} of the {} of '{}', but the others were not "
                              "checked. Diagnose a smaller n, or raise the budget.",
                              digitGrouped(each.groups), countText(each.totalGroups, "work-group"),
                              kernel);
    }
    return why;
}

std::string whyFaultIsUnchecked(const Finding &defect, Fault fault, const Point &later)
{
    if (defect.message.find(harsherDataPhrase) != std::string::npos)
        return "It showed only with harsher data than was guessed. To check it, set that data as "
               "the arguments.";
    if (!defect.line && hasErrorWithLine(later.findings))
        return "An error that is still reported may hide it.";
    // After a divergent barrier, a diagnosis disregards what the checks on the device find.
    const bool diverges =
        contains(later.findings, nameOf(Fault::BarrierDivergence), &Finding::kind);
    const std::vector<Coverage> coverage = filtered(later.coverage, [&](const Coverage &each) {
        return each.step == defect.step &&
               !(diverges && each.instrument == Instrument::SourceChecks);
    });
    if (coverage.empty() && defect.step && !later.coverage.empty())
        return fmt::format("Step {} was not examined again{}.", digitGrouped(*defect.step),
                           later.status == Status::Ok && later.steps
                               ? ", but no step's output has a NaN or an infinity"
                               : "");
    bool hasKernel = false;
    for (const Coverage &each : coverage) {
        if (each.kernel.empty())
            continue;
        hasKernel = true;
        if (std::string why = whyKernelIsUnchecked(defect, fault, each.kernel, coverage);
            !why.empty())
            return why;
    }
    return hasKernel ? "" : fmt::format("The run did not look for {}.", defect.kind);
}

/// Whether the defect may only have been turned into a note about guessed arguments.
bool isBlamedOnGuesses(const Finding &defect, const Point &later)
{
    return std::ranges::any_of(later.findings, [&](const Finding &each) {
        return (each.kind == uncertainGuessKind || each.kind == revisedGuessKind) &&
               each.message.find(defect.kind + " finding") != std::string::npos;
    });
}

} // namespace

std::string whyUnchecked(const Finding &defect, const Point &later)
{
    if (later.status == Status::Cancelled ||
        contains(later.coverage, stoppedRemark, &Coverage::remark))
        return "The run was stopped.";
    if (later.status == Status::BuildError)
        return "The source did not build.";
    if (isBlamedOnGuesses(defect, later))
        return "It now depends on guessed arguments, as the notes say.";
    if (later.status == Status::Skipped)
        return "The run skipped n = " + digitGrouped(later.n) + '.';
    if (const auto fault = fromName<Fault>(defect.kind); fault && fault != Fault::Hang)
        return whyFaultIsUnchecked(defect, *fault, later);
    if (isLossNote(defect) || defect.kind == notProfiledKind) {
        const bool isCounted =
            later.profile && !contains(later.findings, notProfiledKind, &Finding::kind);
        return isCounted ? "" : "Not all lines were counted.";
    }

    // The other defects are seen in a plain run, which must get far enough to show them.
    std::string ending = fmt::format("The run ends in {}.", nameOf(later.status));
    const std::optional<Status> status = fromName<Status>(defect.kind);
    if (status == Status::BuildError) {
        const auto isPastBuild = [](const Finding &each) { return each.stage > Stage::Build; };
        return later.timing || std::ranges::any_of(later.findings, isPastBuild) ? "" : ending;
    }
    if (status && !hasTiming(*status))
        return hasTiming(later.status) ? "" : ending;
    if (later.status != Status::Ok)
        return ending;
    return status == Status::WrongResult && later.check != Verdict::Passed
               ? "The output was not compared with a reference."
               : "";
}

} // namespace kwb
