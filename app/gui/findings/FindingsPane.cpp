#include "gui/findings/FindingsPane.h"

#include "gui/findings/CodeView.h"
#include "gui/findings/FindingsList.h"
#include "gui/findings/FindingsTab.h"
#include "gui/findings/OutputView.h"
#include "gui/findings/RankingView.h"
#include "gui/window/Theme.h"

namespace kwb {

FindingsPane::FindingsPane(Workspace &workspace)
    : m_workspace(workspace), m_findings(new FindingsTab(workspace)),
      m_output(new OutputView(workspace))
{
    withNames(this, "findingsPane", "Findings and output");
    setDocumentMode(true);
    addTab(m_findings, "Findings");
    addTab(m_output, "Output");
    addTab(new CodeView(workspace), "Code");
    const int ranking = addTab(new RankingView(workspace), "Ranking");
    setTabVisible(ranking, false);
    connect(&workspace, &Workspace::runChanged, this, [this, ranking] {
        const bool tuning = m_workspace.shownRun() && m_workspace.shownRun()->isTuning();
        if (tuning || currentIndex() == ranking)
            setCurrentIndex(tuning ? ranking : 0);
        setTabVisible(ranking, tuning);
    });
    connect(&m_findings->list(), &FindingsList::updated, this, &FindingsPane::refresh);
    connect(m_output, &OutputView::textChanged, this, &FindingsPane::refresh);
}

void FindingsPane::step(int direction)
{
    setCurrentWidget(m_findings);
    m_findings->list().step(direction);
}

void FindingsPane::refresh()
{
    const int count = m_findings->list().remainingCount();
    setTabText(0, count > 0 ? QString("Findings (%1)").arg(count) : "Findings");
    const Run *run = m_workspace.shownRun();
    const bool has = count > 0 || m_workspace.earlierIndex() >= 0 ||
                     !m_output->document()->isEmpty() || (run && run->isTuning());
    if (std::exchange(m_hasContent, has) != has)
        emit hasContentChanged();
}

} // namespace kwb
