#pragma once

#include "control/scenario/Setup.h"
#include "control/studies/Study.h"

#include <deque>

namespace kwb {

/// Schedules the passes of a diagnosis at one size n, within a time budget. A pass is a run under
/// one instrument (a checking tool, such as Oclgrind), and follows the plain run, which uses none.
/// If the plain run crashed or gave bad output, the first pass finds the work-groups that are
/// responsible. If a pass fails, the others still run. If the plan has several time steps, the
/// passes examine one step at a time, from a snapshot of the buffers before that step.
class DiagnosticPasses
{
public:
    /// `point` is the result of the plain run. `hungGroup` is a work-group that overran the
    /// watchdog (a launch's time limit) even when it was launched alone.
    DiagnosticPasses(const Setup &setup, const Device &device, Plan plan, Milliseconds timeBudget,
                     Point point = {}, std::optional<GroupSpan> hungGroup = {});
    /// Keeps only the instrument that reports source lines, for a quick trial of other arguments.
    /// The instrument starts with the work-groups in `focus`.
    void reduceToTrial(std::vector<GroupSpan> focus, bool wantsTrails);

    /// The task for the next pass, or nothing when all passes are done.
    std::optional<Task> next();
    void report(Reply reply, Milliseconds wallTime);
    /// The plain run's point with everything found so far. Passes that are still pending are
    /// reported as not run.
    Point result() const;
    /// What the instruments have found so far.
    const std::vector<Finding> &findings() const { return m_findings; }
    /// Describes the current pass for a progress line, as in "in Oclgrind".
    std::string activity() const;
    Milliseconds timeSpent() const { return m_spent; }

private:
    /// One run of one instrument.
    struct Pass {
        Instrument instrument;
        int launch = 0; ///< index of the launch, if the instrument checks one launch at a time
        std::optional<std::int64_t> step; ///< set if the plan has several time steps

        /// Whether the pass fetches the state that the later passes of its step start from.
        bool beginsStep() const { return instrument == Instrument::Snapshot && launch == 0; }
    };

    void addPasses(std::optional<std::int64_t> step);
    /// Makes the requests run the step of the `pass`, which may turn out to be another step.
    void beginStep(const Pass &pass, Diagnosis state);
    Milliseconds timeFor(const Pass &pass) const;
    bool hangs(const Pass &pass) const { return m_hungGroup && m_hungGroup->launch == pass.launch; }
    bool needsSanitizer(const Pass &pass) const;
    std::string whyNoSourceChecks(const Pass &pass) const;
    void noteNotRun(Point &point, const Pass &pass, std::string why) const;
    void takeTrails(const Pass &pass, const Diagnosis &diagnosis);
    void handleFailure(const Pass &pass, const Failure &failure);
    void addFinding(Finding finding, Instrument instrument);

    Device m_device;
    Diagnose m_request; ///< what the requests of all passes have in common
    Plan m_allSteps;    ///< the whole plan, if m_request has only one of its time steps
    Point m_point;
    std::optional<GroupSpan> m_hungGroup;
    std::deque<Pass> m_pending;
    std::vector<BufferContents> m_snapshot; ///< initial buffer contents for the next pass
    bool m_hasUncheckedAccesses = false;    ///< see Diagnosis
    Milliseconds m_spent{};
    std::vector<Finding> m_findings;
    std::vector<Finding> m_foundOnDevice; ///< wait to be merged with those of the simulator
};

} // namespace kwb
