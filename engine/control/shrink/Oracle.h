#pragma once

#include "control/shrink/Evidence.h"
#include "control/shrink/Goal.h"

#include <set>

namespace kwb {

/// What one run of a case has shown of the goal.
struct Sighting {
    std::optional<Finding> symptom;
    std::optional<Finding> fault;
    Faults faults;
    std::vector<CheckPlan> expected; ///< the first device's outputs, if two were compared
};

/// How many of several runs of a case have shown the finding.
struct Tally {
    int hits = 0;
    int runs = 0;
};

/// Holds the smallest case so far, and decides whether a candidate may take its place.
class Oracle
{
public:
    /// A candidate is Lost if its ordinary run ends without the symptom.
    enum class Answer { Accepted, Rejected, Lost };

    /// A case that has been accepted.
    struct Accepted {
        ShrinkCase shrunk;
        Sighting sighting;
    };

    /// Runs the original several times, to learn which instrument finds the fault, which details
    /// are steady, and how often the finding shows. Throws InputError.
    Oracle(Probe &probe, ShrinkStart start, std::optional<int> repeats);

    Probe &probe() { return m_probe; }
    const ShrinkGoal &goal() const { return m_goal; }
    /// The original, some of the cases on the way, and the best case.
    const std::vector<Accepted> &accepted() const { return m_accepted; }
    const ShrinkCase &best() const { return m_accepted.back().shrunk; }
    const Sighting &sighting() const { return m_accepted.back().sighting; }
    Plan plan() const { return best().planFor(m_probe.device()); }
    const CaseSize &bestSize() const { return m_bestSize; }
    /// How often the best case has changed.
    std::int64_t improvements() const { return m_improvements; }
    std::int64_t candidatesRun() const { return m_candidatesRun; }
    /// How often the original has shown the finding.
    Tally originalTally() const { return m_originalTally; }

    /// Runs the candidate, and makes it the best case if it has the same finding and no new one.
    /// Likeness::Similar is checked with the original source too, so until its last use, kernels
    /// must keep their parameters.
    Answer test(ShrinkCase candidate, Likeness likeness);
    bool accepts(ShrinkCase candidate, Likeness likeness)
    {
        return test(std::move(candidate), likeness) == Answer::Accepted;
    }
    /// Checks a finished case, whose findings have moved to the lines in `moved`, also on the real
    /// device. Sets `sighting` to the last run that showed the finding.
    Tally confirm(const ShrinkCase &finished, const ShrinkGoal &moved, Sighting &sighting);

private:
    /// Says after the instruments whether the ordinary run is still worth its time.
    using Screen = std::function<bool(const Sighting &)>;

    Sighting observe(const ShrinkCase &observed, const ShrinkGoal &goal, const Screen &screen = {});
    bool findInstruments(const ShrinkCase &original);
    bool calibrate(const ShrinkCase &original);
    bool hasSameFaults(const Sighting &before, const Sighting &after, Likeness likeness) const;
    Answer judge(const ShrinkCase &candidate, const Sighting &before, Likeness likeness,
                 Sighting &after);
    void accept(ShrinkCase candidate, Sighting sighting);

    Probe &m_probe;
    ShrinkGoal m_goal;
    std::optional<int> m_givenRepeats;
    int m_repeats = 1;
    Tally m_originalTally;
    Examining m_examining; ///< has no instruments if none can run
    double m_patience = 1; ///< how far a timeout must overrun the watchdog
    SteadyDetails m_steadySymptom;
    SteadyDetails m_steadyFault;
    std::vector<Accepted> m_accepted;
    CaseSize m_bestSize;
    /// The latest sighting with the original source, which later changes of size are compared with.
    Sighting m_withOriginalSource;
    std::set<std::size_t> m_rejected; ///< hashes of candidates
    std::int64_t m_candidatesRun = 0;
    std::int64_t m_improvements = 0;
};

} // namespace kwb
