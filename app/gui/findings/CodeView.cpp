#include "gui/findings/CodeView.h"

#include "common/model/InputError.h"
#include "control/results/Summary.h"
#include "control/scenario/Resolver.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QFontDatabase>

namespace kwb {

CodeView::CodeView(Workspace &workspace) : m_workspace(workspace)
{
    withNames(this, "code", "Resources and PTX");
    setReadOnly(true);
    setTabChangesFocus(true);
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setPlaceholderText("Select a point that finished, to see its registers, local memory and PTX.");
    connect(&workspace, &RunList::selectionChanged, this, &CodeView::showSelectedPoint);
    connect(&workspace, &RunList::runningChanged, this, &CodeView::showSelectedPoint);
    connect(&workspace.engine(), &Engine::answered, this,
            [this](int requestId, const Reply &reply) {
                if (requestId != m_requestId)
                    return;
                m_requestId = 0;
                const auto *recipe = std::get_if<BuildRecipe>(&reply);
                setPlainText(toPlainText() + '\n' +
                             (recipe && !recipe->ptx.empty() ? qt(recipe->ptx)
                                                             : "This driver gives no PTX."));
            });
}

void CodeView::showEvent(QShowEvent *event)
{
    showSelectedPoint();
    QPlainTextEdit::showEvent(event);
}

void CodeView::showSelectedPoint()
{
    if (m_requestId != 0)
        m_workspace.engine().withdraw(std::exchange(m_requestId, 0));
    clear();
    const std::optional<PointRef> &ref = m_workspace.selection();
    if (!isVisible() || !ref || !m_workspace.point(*ref).timing)
        return;
    const Point &point = m_workspace.point(*ref);
    for (const LaunchTime &launch : point.timing->launches) {
        if (const std::string text = resourcesText(launch); !text.empty())
            appendPlainText(qt(text));
    }
    // Getting the PTX needs a compilation, which would disturb the timing of a run in progress.
    if (m_workspace.isRunning())
        return;
    try {
        const Setup setup = m_workspace.setupOfSelectedPoint();
        const Device &device = setup.devices[0];
        const Plan plan = resolve(setup.scenario, device, point.n);
        m_requestId =
            m_workspace.engine().ask(Task::describingBuild(device, plan), Pool::Describing);
    } catch (const InputError &error) {
        appendPlainText(QString::fromStdString(error.message()));
    }
}

} // namespace kwb
