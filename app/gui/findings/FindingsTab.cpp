#include "gui/findings/FindingsTab.h"

#include "control/results/NextSteps.h"
#include "gui/advice/RemedyButtons.h"
#include "gui/findings/FindingsList.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QLabel>
#include <QVBoxLayout>

namespace kwb {

FindingsTab::FindingsTab(Workspace &workspace)
    : m_workspace(workspace), m_changes(withNames(new QLabel, "findingChanges")),
      m_list(new FindingsList(workspace)),
      m_remedies(
          withNames(new RemedyButtons(workspace), "findingRemedies", "Advice on the finding"))
{
    m_changes->setTextFormat(Qt::RichText);
    m_changes->setWordWrap(true);
    m_changes->setContentsMargins(4, 4, 4, 0);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_changes);
    layout->addWidget(m_list, 1);
    layout->addWidget(m_remedies);
    setFocusProxy(m_list);

    connect(m_list, &FindingsList::updated, this, &FindingsTab::refresh);
    connect(&workspace, &Workspace::selectionChanged, this, &FindingsTab::refresh);
    connect(m_remedies, &RemedyButtons::aboutToCarryOut, m_list, &FindingsList::selectItsPoint);
    refresh();
}

void FindingsTab::refresh()
{
    const int earlier = m_workspace.earlierIndex();
    m_changes->setVisible(earlier >= 0);
    m_changes->setText(
        m_list->changes()
            ? QString("<b>Since run %1:</b> %2")
                  .arg(QString::number(earlier + 1), html(changesText(*m_list->changes())))
            : QString("Running the case of run %1 again…").arg(earlier + 1));

    const MergedFinding *chosen = m_list->currentFinding();
    m_remedies->setRemedies(
        chosen
            ? remediesFor(*m_workspace.shownRun(),
                          m_workspace.point({chosen->series, chosen->points[0]}), chosen->finding)
            : std::vector<Remedy>());
}

} // namespace kwb
