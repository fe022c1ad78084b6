#include "gui/findings/RankingView.h"

#include "common/model/Text.h"
#include "control/results/Summary.h"
#include "gui/window/Theme.h"

#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace kwb {

RankingView::RankingView(Workspace &workspace)
    : m_workspace(workspace), m_table(new QTreeWidget), m_applyButton(new QPushButton)
{
    withNames(m_table, "ranking", "Ranking");
    m_table->setRootIsDecorated(false);
    m_table->setUniformRowHeights(true);
    m_table->setAlternatingRowColors(true);
    m_table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_applyButton->setObjectName("applyWinner");
    m_applyButton->setText("Appl&y Winner");
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);
    layout->addWidget(m_applyButton);

    connect(m_applyButton, &QPushButton::clicked, this, [this] { m_workspace.apply(m_winner); });
    connect(m_table, &QTreeWidget::clicked, this, [this](const QModelIndex &index) {
        QTimer::singleShot(0, this, [this, ref = m_rows[index.row()]] { m_workspace.select(ref); });
    });
    connect(m_table, &QTreeWidget::activated, m_table, &QTreeWidget::clicked);
    for (const auto signal : {&RunList::selectionChanged, &RunList::pointsAdded})
        connect(&workspace, signal, this, &RankingView::showRanking);
}

void RankingView::showEvent(QShowEvent *event)
{
    showRanking();
    QWidget::showEvent(event);
}

void RankingView::showRanking()
{
    constexpr std::size_t maxRows = 500;
    m_table->clear();
    m_rows.clear();
    m_applyButton->setEnabled(false);
    const std::optional<PointRef> &selected = m_workspace.selection();
    if (!isVisible() || !selected)
        return;
    const Run &run = *m_workspace.shownRun();
    const Device &device = run.series[selected->series].device;
    const Ranking ranking = Ranking::forDevice(run.series, device, m_workspace.point(*selected).n);
    m_table->setHeaderLabels({"#", "Configuration", qt("At " + digitGrouped(ranking.n))});
    for (const Ranking::Place &place : ranking.places) {
        if (!place.point || m_rows.size() == maxRows)
            continue;
        const Series &series = run.series[place.series];
        m_rows.push_back({place.series, static_cast<int>(place.point - series.points.data())});
        QString outcome = place.ranWell() ? qt(timeText(place.point->timing->kernel))
                                          : statusText(place.point->status);
        if (place.isUncompared)
            outcome += ", not compared";
        auto *item =
            new QTreeWidgetItem(m_table, {place.canWin() ? QString::number(m_rows.size()) : "",
                                          qt(configurationText(series.parameters)), outcome});
        if (!place.ranWell())
            item->setForeground(2, statusColor(place.point->status, palette()));
        if (place.wasRemeasured())
            item->setToolTip(2, "Measured again, as one of the fastest configurations");
        if (m_rows.back() == selected)
            m_table->setCurrentItem(item);
    }

    const Ranking overall = Ranking::forDevice(run.series, device);
    m_applyButton->setEnabled(overall.winner() != nullptr);
    m_winner = overall.winner() ? run.series[overall.winner()->series].parameters : Configuration();
    m_applyButton->setToolTip(overall.winner() ? "<p>Sets " + html(configurationText(m_winner))
                                               : "<p>" + html(rankingText(overall, run)));
}

} // namespace kwb
