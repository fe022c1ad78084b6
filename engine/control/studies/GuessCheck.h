#pragma once

#include "control/studies/DiagnosisStudy.h"

#include <memory>

namespace kwb {

/// Checks whether a point (the measurement at one size n) fails only because of guesses, which
/// stand in for kernel arguments that the user did not give. Keeps any better guesses for the
/// following points.
///
/// The check works in rounds, each of which is a short diagnosis. The first uses a small n. A
/// failure that only large sizes cause does not show there, so it is reported as the kernel's own.
/// If the guesses were wrong already at the small n, their correction may not be enough for a
/// larger n, so further rounds diagnose the n that fails.
class GuessCheck
{
public:
    /// The scenario to measure: the set-up's own, or the one with revised guesses.
    const Scenario &scenario(const Setup &setup) const;
    /// Starts a round if guesses may have caused the point's failure, and returns true. The caller
    /// must then measure the point again after the round. Otherwise adds the notes from earlier
    /// rounds to the point, and marks a failure that guesses explain as skipped.
    bool startIfNeeded(Point &point, const Setup &setup, const Device &device);
    bool isRunning() const { return m_diagnosis != nullptr; }
    int rounds() const { return m_rounds; }

    /// The next task of the running round, or nothing once the round is over.
    std::optional<Task> next();
    void report(Reply reply, Milliseconds wallTime);

    /// The text for a progress line while a round is running.
    static constexpr const char *activity = "checking the guessed arguments";

private:
    std::unique_ptr<DiagnosisStudy> m_diagnosis;
    std::optional<Scenario> m_revisedScenario;
    int m_rounds = 0;
    std::int64_t m_diagnosedN = 0;
    std::vector<Finding> m_revisionNotes;  ///< not yet added to any point
    std::vector<Finding> m_uncertainNotes; ///< added to every failing point
    bool m_isInconclusive = false;         ///< the last round could not tell bad guesses from bugs
};

} // namespace kwb
