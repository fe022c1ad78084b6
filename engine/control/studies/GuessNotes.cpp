#include "control/studies/GuessNotes.h"

#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/scenario/guess/Enlargement.h"
#include "control/scenario/guess/VariableGuess.h"
#include "control/studies/DiagnosisPhrases.h"
#include "control/studies/Study.h"

#include <fmt/core.h>

namespace kwb {
namespace {

/// Stands for the group size among the names of guessed arguments.
constexpr const char *guessedGroupSize = "the group size";

/// Creates a note at the same source location as `finding`.
Finding noteAt(const Finding &finding, std::string_view kind, std::string message,
               std::string advice, Remedy remedy)
{
    Finding note{std::string(kind), Severity::Note, std::move(message), std::move(advice),
                 finding.stage,     finding.file,   finding.line};
    note.step = finding.step;
    note.remedies = {std::move(remedy)};
    return note;
}

/// Creates the note that replaces `finding`. `names` are the arguments that were
/// guessed, and that the user should set.
Finding uncertainNote(const Finding &finding, const std::vector<std::string> &names)
{
    const auto optionFor = [](const std::string &name) {
        return name == guessedGroupSize ? OptionValue{"local", "SIZE", true}
                                        : OptionValue{"arg", name + "=...", true};
    };
    const auto titleFor = [](const std::string &name) {
        return name == guessedGroupSize ? name : "'" + name + "'";
    };
    Finding note = noteAt(finding, uncertainGuessKind,
                          fmt::format("This {} finding may be caused by the guessed arguments: {}",
                                      finding.kind, finding.message),
                          fmt::format("Set {} to what your program passes, and diagnose again.",
                                      joined(mapped(names, titleFor), " and ")),
                          {.options = mapped(names, optionFor)});
    note.related = finding.related;
    note.trail = finding.trail;
    return note;
}

/// Whether `fault` can be a mere consequence of an earlier `cause`. An empty `fault` stands for a
/// status, such as a crash.
bool canResultFrom(std::optional<Fault> fault, Fault cause)
{
    if (!fault || fault == Fault::Hang)
        return true;
    if (cause >= Fault::FpUnderflow)
        return fault >= Fault::FpUnderflow;
    return fault >= Fault::IntegerOverflow ||
           (fault == Fault::Uninitialised && cause == Fault::OutOfBounds);
}

bool mayComeFromGuesses(const Finding &finding)
{
    if (finding.severity == Severity::Note)
        return false;
    // A timeout without a line concerns a whole launch, whose duration depends on n and not on the
    // guesses.
    if (finding.kind == nameOf(Status::Timeout))
        return finding.line.has_value();
    return fromName<Fault>(finding.kind) || finding.kind == nameOf(Status::NonFiniteOutput) ||
           (finding.kind == nameOf(Status::Crash) && finding.stage >= Stage::Launch);
}

} // namespace

bool hasErrorWithLine(const std::vector<Finding> &findings)
{
    return std::ranges::any_of(findings, [](const Finding &each) {
        return each.line && each.severity == Severity::Error;
    });
}

std::vector<Finding> problemsOf(const Point &point)
{
    const bool explained = hasErrorWithLine(point.findings);
    return filtered(point.findings, [&](const Finding &each) {
        return mayComeFromGuesses(each) && (each.line || !explained);
    });
}

void addRevisionNote(Point &point, const AcceptedRevision &accepted)
{
    const auto coverage = std::ranges::find_if(point.findings, [](const Finding &each) {
        return each.kind == "not-run" || each.kind == "coverage";
    });
    const auto &[cleared, revision, inverse] = accepted;
    const std::string message = fmt::format(
        "The guess was changed to {}, because an earlier guess gave this {} finding: {}",
        revisionText(revision), cleared.kind, cleared.message);
    const std::string advice = "If your program passes what was guessed before, the finding is "
                               "real. To have it reported, go back to that guess.";
    point.findings.insert(coverage,
                          noteAt(cleared, revisedGuessKind, message, advice, remedyFor(inverse)));
}

void demoteUncertainFindings(Point &point, const GuessReview &review, bool groupsWereWrong)
{
    const std::vector<Finding> problems = problemsOf(point);
    // Each fault so far, with the guessed arguments that may explain it. A fault comes before its
    // consequences in the list of findings, so a consequence can take over the arguments of its
    // cause.
    std::vector<std::pair<Fault, std::vector<std::string>>> causes;
    bool anyErrorLeft = false;
    bool anyDemoted = false;
    for (Finding &finding : point.findings) {
        if (!contains(problems, finding))
            continue;
        const std::optional<Fault> fault = fromName<Fault>(finding.kind);
        std::vector<std::string> doubts = review.uncertainArguments(finding);
        if (review.mayComeFromGroupShape(finding, groupsWereWrong))
            doubts.emplace_back(guessedGroupSize);
        for (const GuessChange &change : enlargementFor(review, {finding}))
            doubts = {change.name};
        for (const auto &[cause, causeDoubts] : causes) {
            if (canResultFrom(fault, cause) && (doubts.empty() || causeDoubts.empty())) {
                doubts = causeDoubts;
                break;
            }
        }
        if (fault)
            causes.emplace_back(*fault, doubts);
        anyErrorLeft = anyErrorLeft || (doubts.empty() && finding.severity == Severity::Error);
        anyDemoted = anyDemoted || !doubts.empty();
        if (!doubts.empty())
            finding = uncertainNote(finding, doubts);
    }
    if (anyDemoted && !anyErrorLeft && point.status != Status::WrongResult)
        markInconclusive(point);
}

void demoteUnexplainedCrash(Point &point, std::span<const AcceptedRevision> revisions)
{
    const std::vector<Finding> problems = problemsOf(point);
    const auto coversLaunch = [](const Coverage &each) {
        return each.instrument != Instrument::Patterns && each.isComplete();
    };
    if (point.status != Status::Crash || problems.size() != 1 || problems[0].line ||
        std::ranges::any_of(point.coverage, coversLaunch))
        return;
    std::vector<std::string> enlarged;
    for (const AcceptedRevision &accepted : revisions) {
        for (const GuessChange &change : accepted.revision) {
            if (change.part == GuessChange::Part::Count && !contains(enlarged, change.name))
                enlarged.push_back(change.name);
        }
    }
    if (enlarged.empty())
        return;
    *std::ranges::find(point.findings, problems[0]) = uncertainNote(problems[0], enlarged);
    markInconclusive(point);
}

void noteUnsetVariables(Point &point, const Scenario &scenario)
{
    const std::vector<Variable> unset = unsetVariables(scenario.body);
    if (unset.empty())
        return;
    Finding note = unsetVariablesNote(unset);
    const auto isProblem = [](const Finding &each) {
        return each.severity != Severity::Note || each.kind == uncertainGuessKind;
    };
    if (std::ranges::any_of(point.findings, isProblem))
        note.message += " That may be the cause of what is reported here.";
    point.findings.push_back(std::move(note));
}

void markInconclusive(Point &point)
{
    std::erase_if(point.findings, [](const Finding &each) {
        return !each.line && each.severity != Severity::Note && !isDisconnection(each);
    });
    if (!isFailure(point.status))
        return;
    const std::string message = fmt::format(
        "With the guessed arguments the run ends in {}, which says nothing about the kernel.",
        nameOf(point.status));
    point.status = Status::Skipped;
    point.timing.reset();
    point.findings.insert(point.findings.begin(),
                          Finding::forStatus(point.status, Stage::Launch, message,
                                             "Set the arguments that the other notes list."));
}

std::vector<Finding> findingsUnderStress(const GuessReview &review,
                                         const std::vector<Finding> &findings,
                                         const Revision &stress)
{
    if (contains(findings, nameOf(Fault::OutOfBounds), &Finding::kind))
        return {};
    std::vector<Finding> kept;
    for (Finding finding : findings) {
        const std::optional<Fault> fault = fromName<Fault>(finding.kind);
        if (fault != Fault::Race && fault != Fault::Uninitialised &&
            fault != Fault::BarrierDivergence)
            continue;
        finding.message += fmt::format(" {}: {}.", harsherDataPhrase, revisionText(stress));
        finding.advice += " To see it again, use that data.";
        finding.remedies.push_back(remedyFor(stress));
        // If an index does not depend on the work-item's id, the race may be harmless: with the
        // real data, perhaps only one work-item reaches the store.
        const StatementInputs inputs = review.inputsOf(finding);
        const bool indexedById = std::ranges::all_of(
            inputs.indices, [](const auto &each) { return each.second.followsId; });
        // A test on signed integers may rely on values that are never negative, such as distances.
        const bool testsNegatives = std::ranges::any_of(stress, [&](const GuessChange &change) {
            const Scalar scalar =
                findNamed(review.parameters(), change.name)->type.fields[0].scalar;
            return inputs.conditions.contains(change.name) && !isFloating(scalar) &&
                   fits(scalar, Number(std::int64_t{-1}));
        });
        kept.push_back(fault == Fault::Race && !testsNegatives && indexedById &&
                               review.uncertainArguments(finding).empty()
                           ? finding
                           : uncertainNote(finding, namesOf(stress)));
    }
    return kept;
}

} // namespace kwb
