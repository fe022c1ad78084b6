#include "gui/start/StoryProgress.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {

StoryProgress::StoryProgress(const Story &story, DeviceType type)
    : m_title(story.title), m_steps(story.stepsOn(type))
{}

bool StoryProgress::uses(const std::string &scenarioId) const
{
    return std::ranges::any_of(
        m_steps, [&](const StoryStep &step) { return step.remedy.target == scenarioId; });
}

void StoryProgress::noteRun(const Run &run, const UserRequest &request)
{
    // A step keeps whatever its remedy does not change from the steps before it.
    std::string target;
    std::string command;
    std::map<std::string, std::string> options;
    for (std::size_t step = 0; step < m_steps.size(); ++step) {
        const Remedy &remedy = m_steps[step].remedy;
        if (!remedy.target.empty()) {
            target = remedy.target;
            options.clear();
        }
        command = remedy.command.empty() ? command : remedy.command;
        for (const OptionValue &each : remedy.options)
            options[each.option] = each.value;
        const bool hasOptions = std::ranges::all_of(options, [&](const auto &option) {
            return request.value(option.first) == option.second;
        });
        if (hasOptions && run.setup.scenario.id == target &&
            run.setup.kind == fromName<StudyKind>(command).value_or(StudyKind::Sweep))
            m_stepOfRun[run.id] = step;
    }
}

std::string StoryProgress::textFor(const Run &run) const
{
    const auto found = m_stepOfRun.find(run.id);
    if (found == m_stepOfRun.end())
        return {};
    return fmt::format("“{}”, step {} of {}. {}", m_title, found->second + 1, m_steps.size(),
                       m_steps[found->second].text);
}

std::vector<Remedy> StoryProgress::remediesAfter(const Run &run) const
{
    const auto found = m_stepOfRun.find(run.id);
    if (found == m_stepOfRun.end() || found->second + 1 == m_steps.size())
        return {};
    return {m_steps[found->second + 1].remedy};
}

} // namespace kwb
