#include "gui/setup/ScenarioPicker.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

namespace kwb {

ScenarioPicker::ScenarioPicker(Workspace &workspace) : m_workspace(workspace)
{
    withNames(this, "scenarios", "Scenario");
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(12);
    setMaxVisibleItems(30);
    workspace.attempt([this] {
        const Catalog &catalog = m_workspace.session().catalog();
        for (const std::string &id : catalog.ids()) {
            addItem(qt(id), qt(id));
            setItemData(count() - 1, "<p>" + html(catalog.open(id).title), Qt::ToolTipRole);
        }
    });
    connect(&workspace.project(), &Project::changed, this, &ScenarioPicker::showOpenScenario);
    // If the user keeps unsaved work instead, the open scenario's row is chosen again.
    connect(this, &QComboBox::activated, this, [this](int row) {
        const std::string target = itemData(row).toString().toStdString();
        if (!target.empty() && target != m_workspace.project().target())
            m_workspace.open(target);
        showOpenScenario();
    });
}

void ScenarioPicker::showOpenScenario()
{
    if (m_workspace.scenario().sources.empty())
        return;
    const QString target = qt(m_workspace.project().target());
    // An unsaved project has an empty target, and cannot be opened again once it is closed.
    if (const int unsaved = findData(QString("")); unsaved >= 0 && !target.isEmpty())
        removeItem(unsaved);
    if (findData(target) < 0) {
        insertItem(0, QString(), target);
        setItemData(0, "<p>" + (target.isEmpty() ? "Not saved yet" : target.toHtmlEscaped()),
                    Qt::ToolTipRole);
    }
    setCurrentIndex(findData(target));
    setItemText(currentIndex(), qt(m_workspace.scenario().id));
    setToolTip(currentData(Qt::ToolTipRole).toString());
}

} // namespace kwb
