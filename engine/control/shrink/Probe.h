#pragma once

#include "control/scenario/Setup.h"
#include "control/shrink/ShrinkCase.h"
#include "control/studies/Study.h"

#include <functional>

namespace kwb {

/// The outcome of running a case without instruments.
struct PlainRun {
    std::vector<Finding> findings;
    std::optional<GroupSpan> hungGroup; ///< a work-group that overran the watchdog by itself
    /// If two devices were compared: the first device's output for each buffer.
    std::vector<CheckPlan> expected;
};

/// Which passes of a diagnosis to run.
struct Examining {
    std::vector<Instrument> instruments;
    Milliseconds time{};           ///< for each pass
    std::vector<Finding> symptoms; ///< of the plain run; the first may name the step to examine
    std::optional<Finding> focus;  ///< its work-group is examined first
    std::optional<GroupSpan> hungGroup;
};

/// What the instruments have found in a case.
struct Faults {
    std::vector<Finding> findings; ///< errors and warnings
    bool wereSought = false;       ///< every pass has run
    bool areComplete = false;      ///< every pass has covered every work-group
    Milliseconds longestPass{};
};

/// Runs cases in the workers, and waits for the outcome. The functions throw InputError if a
/// machine is lost, and whatever `perform` throws.
class Probe
{
public:
    using Perform = std::function<Reply(Task)>;

    Probe(Setup setup, Perform perform) : m_setup(std::move(setup)), m_perform(std::move(perform))
    {}

    const Setup &setup() const { return m_setup; }
    const Device &device() const { return m_setup.devices[0]; }

    /// Runs a whole diagnosis, and revises the scenario's guesses as the diagnosis does.
    Point diagnose(Scenario &scenario);
    /// Runs the plan under the watchdog times `patience`.
    PlainRun run(Plan plan, double patience = 1);
    /// Runs the case on both devices, and reports each buffer that differs.
    PlainRun compare(const ShrinkCase &compared);
    Faults examine(Plan plan, const Examining &examining);
    /// The buffers just before a launch, or before a time step. Empty if the run fails earlier.
    std::vector<BufferContents> snapshot(Plan plan, int launch, std::optional<std::int64_t> step);
    /// Gives the scheduler a turn if it has had none for a while, so that Stop is heard.
    void stayResponsive();

private:
    Reply perform(Task task);
    /// Reads a buffer that the last run on the first device has kept.
    std::optional<Blob> readBack(const BufferPlan &buffer);

    Setup m_setup;
    Perform m_perform;
    Clock::time_point m_lastTask = Clock::now();
};

} // namespace kwb
