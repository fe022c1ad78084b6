#include "gui/advice/AdviceBar.h"

#include "common/model/Lists.h"
#include "control/results/NextSteps.h"
#include "gui/window/Workspace.h"

namespace kwb {
namespace {

std::vector<Remedy> stepsAfterShownRun(Workspace &workspace)
{
    constexpr std::size_t maxButtons = 4;
    if (workspace.isRunning() || workspace.isStarting())
        return {};
    if (!workspace.selection() || !workspace.project().problem().empty())
        return workspace.project().problemRemedies();
    std::vector<Remedy> steps = workspace.storyRemedies();
    append(steps, nextSteps(*workspace.shownRun(), workspace.selection()->series,
                            workspace.point(*workspace.selection())));
    steps = offered(workspace, std::move(steps));
    steps.resize(std::min(steps.size(), maxButtons));
    return steps;
}

} // namespace

AdviceBar::AdviceBar(Workspace &workspace) : RemedyButtons(workspace)
{
    setObjectName("advice");
    setAccessibleName("Next steps");
    const auto refresh = [this, &workspace] { setRemedies(stepsAfterShownRun(workspace)); };
    connect(&workspace, &Workspace::setupChanged, this, refresh);
    connect(&workspace, &Workspace::selectionChanged, this, refresh);
    connect(&workspace, &Workspace::runChanged, this, refresh);
}

} // namespace kwb
