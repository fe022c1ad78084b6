#pragma once

#include "control/scenario/guess/Revision.h"
#include "control/studies/DiagnosticPasses.h"
#include "control/studies/GuessNotes.h"

#include <set>

namespace kwb {

/// The work-group that holds the finding's work-item, or an empty list if there is no work-item.
std::vector<GroupSpan> groupOfFinding(const Finding &finding, const LaunchPlan &launch);

/// Searches for better guesses of the kernel arguments that the user did not give. A guess is
/// better if a diagnosis has fewer findings with it, because a finding that only a guess causes is
/// not the kernel's fault. If no finding is left, the search tries harsher input data, which is
/// more likely to expose a bug.
///
/// Each candidate gets a trial: a short run under the one checking tool that reports source lines.
/// The guesses that the trials accept are then diagnosed in full, and only a full diagnosis is ever
/// reported.
class GuessSearch
{
public:
    /// The set-up's scenario must use guessed arguments, and the set-up must outlive the search.
    GuessSearch(const Setup &setup, Device device)
        : m_setup(setup), m_device(std::move(device)), m_scenario(setup.scenario)
    {}

    /// The scenario with the best guesses so far.
    const Scenario &scenario() const { return m_scenario; }
    /// Takes the full diagnosis of scenario(), whose runs under the checking tools took `passTime`.
    void takeDiagnosis(Point point, Milliseconds passTime);
    /// The next task of a trial, or nothing if no trial is left.
    std::optional<Task> next();
    void report(Reply reply, Milliseconds wallTime);
    /// Whether scenario() has changed since it was last diagnosed.
    bool wantsDiagnosis() const { return m_accepted.size() > m_diagnosedCount; }
    /// The last full diagnosis, in which the findings that depend on guesses are turned into notes.
    Point result() const;
    bool isStressing() const { return m_trial && m_trial->goal == Goal::Stress; }

private:
    /// A trial enlarges buffers that were overrun, tries to make one finding disappear, or tries
    /// harsher data.
    enum class Goal { Enlarge, Clear, Stress };

    /// A short run with revised guesses.
    struct Trial {
        Goal goal = Goal::Enlarge;
        Finding findingToRemove;
        Revision revision;
        int enlargements = 0;
        std::optional<DiagnosticPasses> passes; ///< empty while the trial is a plain run
    };

    std::int64_t n() const { return m_setup.range.values.at(0); }
    std::optional<Trial> chooseTrial();
    /// Returns the trial's first task, or nothing if the trial's scenario cannot be resolved.
    std::optional<Task> start(Trial &trial) const;
    void judgeTrial(const Point &outcome);
    void accept(std::vector<Finding> remaining);

    const Setup &m_setup;
    Device m_device;
    Scenario m_scenario;
    Scenario m_diagnosed;            ///< the scenario of the last full diagnosis
    std::optional<Point> m_point;    ///< the diagnosis of m_diagnosed
    std::vector<Finding> m_problems; ///< the errors and warnings under m_scenario
    std::vector<AcceptedRevision> m_accepted;
    std::size_t m_diagnosedCount = 0; ///< how many of m_accepted are part of m_diagnosed
    int m_diagnoses = 0;
    bool m_groupMatchesArray = false; ///< GuessReview::groupMatchesArray() for m_scenario
    /// For each trial so far: the kind and line of the finding to remove, and the revision as text.
    std::set<std::tuple<std::string, std::int64_t, std::string>> m_tried;
    std::optional<Trial> m_trial;
    std::vector<Finding> m_stressFindings;
    Milliseconds m_trialTime{}; ///< the time budget of one trial
    Milliseconds m_spent{};     ///< in all trials together
};

} // namespace kwb
