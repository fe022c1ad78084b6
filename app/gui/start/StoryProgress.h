#pragma once

#include "control/results/Run.h"
#include "control/session/UserRequest.h"
#include "gui/start/Story.h"

namespace kwb {

/// Follows the user through a story. The user may run anything meanwhile: a run counts as a step if
/// it does what that step asks for, however it was started.
class StoryProgress
{
public:
    StoryProgress(const Story &story, DeviceType type);

    const Remedy &firstRemedy() const { return m_steps.front().remedy; }
    /// Whether a step uses the built-in scenario with this id.
    bool uses(const std::string &scenarioId) const;
    /// Notes that `run` has started with the options of `request`.
    void noteRun(const Run &run, const UserRequest &request);

    /// "The story's title, step 1 of 2. What the run does." Empty if the run is not a step.
    std::string textFor(const Run &run) const;
    /// What leads from the run to the next step. Empty if it is the last step, or none.
    std::vector<Remedy> remediesAfter(const Run &run) const;

private:
    std::string m_title;
    std::vector<StoryStep> m_steps;
    std::map<std::string, std::size_t> m_stepOfRun; ///< by the run's id
};

} // namespace kwb
