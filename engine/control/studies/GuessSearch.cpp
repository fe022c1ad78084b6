#include "control/studies/GuessSearch.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/StepFormula.h"
#include "control/scenario/Resolver.h"
#include "control/scenario/guess/Alternatives.h"
#include "control/scenario/guess/Enlargement.h"
#include "control/studies/ExaminedSteps.h"

namespace kwb {
namespace {

constexpr int maxDiagnoses = 4;
/// Enlarging one buffer may let the kernel run on and overrun another.
constexpr int maxEnlargements = 4;
/// Oclgrind needs about half of this time just to build a kernel.
constexpr Milliseconds minTrialTime{2000};

bool changesWorkGroupSize(const Revision &revision)
{
    return contains(revision, GuessChange::Part::Local, &GuessChange::part);
}

/// Whether a trial (a short run with other guessed arguments) ran far enough to be trusted. If the
/// work-group size changed, one whole group must have run, because the finding may simply have
/// moved to a work-item that the trial did not reach.
bool wasThorough(const Point &outcome, const Revision &revision)
{
    return std::ranges::all_of(outcome.coverage, [&](const Coverage &each) {
        return each.instrument == Instrument::SourceChecks ||
               (each.ran && (each.groups > 0 || !changesWorkGroupSize(revision)));
    });
}

} // namespace

std::vector<GroupSpan> groupOfFinding(const Finding &finding, const LaunchPlan &launch)
{
    if (!finding.workItem)
        return {};
    std::int64_t group = 0;
    for (int d = 2; d >= 0; --d)
        group = group * launch.groups[d] +
                std::min(std::max<std::int64_t>((*finding.workItem)[d] - launch.offset[d], 0) /
                             launch.local[d],
                         launch.groups[d] - 1);
    return {{0, group, 1}};
}

void GuessSearch::takeDiagnosis(Point point, Milliseconds passTime)
{
    ++m_diagnoses;
    if (m_point && point.coverage.empty()) {
        // The device refuses the revised launch, so the previous diagnosis is reported.
        m_accepted.resize(m_diagnosedCount);
        m_scenario = m_diagnosed;
        m_diagnoses = maxDiagnoses;
        return;
    }
    m_problems = point.coverage.empty() ? std::vector<Finding>() : problemsOf(point);
    m_point = std::move(point);
    m_diagnosed = m_scenario;
    m_diagnosedCount = m_accepted.size();
    m_trialTime = std::max(minTrialTime, std::min(passTime, m_setup.budget.time / 6));
}

std::optional<Task> GuessSearch::next()
{
    while (m_trial || (m_trial = chooseTrial())) {
        if (!m_trial->passes) {
            if (std::optional<Task> task = start(*m_trial))
                return task;
            m_trial.reset();
        } else if (std::optional<Task> task = m_trial->passes->next()) {
            return task;
        } else {
            judgeTrial(m_trial->passes->result());
        }
    }
    return std::nullopt;
}

std::optional<GuessSearch::Trial> GuessSearch::chooseTrial()
{
    if (m_point->coverage.empty() || m_diagnoses >= maxDiagnoses)
        return std::nullopt;
    std::erase_if(m_problems, isAtLaterStep);
    const GuessReview review(m_scenario, m_device, n());
    m_groupMatchesArray = review.groupMatchesArray();
    const auto isNew = [&](const Finding &finding, const Revision &revision) {
        return !revision.empty() &&
               m_tried.emplace(finding.kind, finding.line.value_or(0), revisionText(revision))
                   .second;
    };
    if (const Revision larger = enlargementFor(review, m_problems); isNew({}, larger)) {
        const auto overruns = [&](const Finding &f) {
            return !enlargementFor(review, {f}).empty();
        };
        return Trial{Goal::Enlarge, *std::ranges::find_if(m_problems, overruns), larger};
    }
    // Nothing else is tried if the output is compared with a file of expected values. That file was
    // made with the user's own arguments, so other arguments would fail the comparison. A reference
    // command may likewise take those arguments for granted.
    if (m_spent >= m_setup.budget.time ||
        contains(m_scenario.checks, Reference::File, &CheckSpec::reference) ||
        contains(m_scenario.checks, Reference::Command, &CheckSpec::reference))
        return std::nullopt;
    for (const Finding &findingToRemove : m_problems) {
        for (const Revision &revision : alternativesFor(review, findingToRemove)) {
            if (isNew(findingToRemove, revision))
                return Trial{Goal::Clear, findingToRemove, revision};
        }
    }
    const bool isClean = m_problems.empty() && !wantsDiagnosis() && m_point->status == Status::Ok;
    if (const Revision harsher = stressDataFor(review); isClean && isNew({}, harsher))
        return Trial{Goal::Stress, {}, harsher};
    return std::nullopt;
}

std::optional<Task> GuessSearch::start(Trial &trial) const
{
    Plan plan;
    try {
        plan = planOfStep(resolve(revised(m_scenario, trial.revision), m_device, n()), 0);
    } catch (const InputError &) {
        return std::nullopt;
    }
    plan.checks.clear();
    // If the finding to remove is the way in which the run ends, such as a crash, an ordinary run
    // shows whether it is gone. Any other finding needs a checking tool.
    if (fromName<Status>(trial.findingToRemove.kind))
        return Task::forDevice(m_device, Measure{m_device.index, std::move(plan), m_setup.options});
    const std::vector<GroupSpan> focus = groupOfFinding(trial.findingToRemove, plan.launches[0]);
    trial.passes.emplace(m_setup, m_device, std::move(plan), m_trialTime)
        .reduceToTrial(focus, trial.goal == Goal::Stress);
    return trial.passes->next();
}

void GuessSearch::report(Reply reply, Milliseconds wallTime)
{
    m_spent += wallTime;
    if (m_trial->passes)
        return m_trial->passes->report(std::move(reply), wallTime);
    if (const auto *point = std::get_if<Point>(&reply); point && point->status == Status::Ok)
        accept({});
    m_trial.reset();
}

void GuessSearch::judgeTrial(const Point &outcome)
{
    Trial &trial = *m_trial;
    const std::vector<Finding> remaining = problemsOf(outcome);
    const Scenario scenario = revised(m_scenario, trial.revision);
    const GuessReview review(scenario, m_device, n());
    // A new work-group size that matches the length of an array in local memory is taken as
    // correct, even if other findings appear with it. An array of an odd size, such as 65, includes
    // a halo and proves nothing.
    constexpr std::int64_t usualMultiple = 16;
    const bool sizeFitsLocalArray =
        changesWorkGroupSize(trial.revision) && review.groupMatchesArray() &&
        volume(review.plan().launches[0].local) % usualMultiple == 0 && !m_groupMatchesArray;
    const auto isFindingToRemove = [&](const Finding &each) {
        return each.kind == trial.findingToRemove.kind && each.line == trial.findingToRemove.line &&
               each.file == trial.findingToRemove.file;
    };
    const bool removesFinding = wasThorough(outcome, trial.revision) &&
                                std::ranges::none_of(remaining, isFindingToRemove) &&
                                (remaining.size() < m_problems.size() || sizeFitsLocalArray);
    if (trial.goal == Goal::Stress) {
        m_stressFindings = findingsUnderStress(review, remaining, trial.revision);
    } else if (const Revision larger = enlargementFor(review, remaining);
               !larger.empty() && trial.enlargements++ < maxEnlargements) {
        extend(trial.revision, larger);
        trial.passes.reset();
        return;
    } else if (trial.goal == Goal::Enlarge || removesFinding) {
        accept(remaining);
    }
    m_trial.reset();
}

void GuessSearch::accept(std::vector<Finding> remaining)
{
    m_accepted.push_back(
        {m_trial->findingToRemove, m_trial->revision, inverseOf(m_trial->revision, m_scenario)});
    m_scenario = revised(m_scenario, m_trial->revision);
    m_problems = std::move(remaining);
}

Point GuessSearch::result() const
{
    Point point = *m_point;
    if (point.coverage.empty())
        return point;
    const std::span accepted = std::span(m_accepted).first(m_diagnosedCount);
    const bool groupsWereWrong = std::ranges::any_of(
        accepted, [](const AcceptedRevision &each) { return changesWorkGroupSize(each.revision); });
    demoteUncertainFindings(point, GuessReview(m_diagnosed, m_device, n()), groupsWereWrong);
    demoteUnexplainedCrash(point, accepted);
    noteGuessedValues(point, m_diagnosed);
    noteUnsetVariables(point, m_diagnosed);
    point.findings.insert(point.findings.begin(), m_stressFindings.begin(), m_stressFindings.end());
    for (const AcceptedRevision &each : accepted)
        addRevisionNote(point, each);
    return point;
}

} // namespace kwb
