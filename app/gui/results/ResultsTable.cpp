#include "gui/results/ResultsTable.h"

#include "gui/results/ResultsModel.h"
#include "gui/window/Theme.h"

#include <QAction>
#include <QHeaderView>
#include <QHelpEvent>
#include <QSortFilterProxyModel>
#include <QStyle>
#include <QToolTip>

#include <algorithm>
#include <numeric>

namespace kwb {
namespace {

constexpr int cellPadding = 14;

} // namespace

ResultsTable::ResultsTable(RunList &runList)
    : m_source(new ResultsModel(runList, this)),
      m_showAll(addAction("Show All Columns", this, &ResultsTable::fitColumns))
{
    withNames(this, "results", "Results");
    sorted().setSourceModel(m_source);
    setTextElideMode(Qt::ElideMiddle);
    m_showAll->setObjectName("allColumns");
    m_showAll->setCheckable(true);
    setContextMenuPolicy(Qt::ActionsContextMenu);

    measureTitles();
    connect(m_source, &ResultsModel::modelReset, this, &ResultsTable::measureTitles);
    connect(m_source, &ResultsModel::rowsInserted, this,
            [this](const QModelIndex &, int first) { measureRows(first); });
    connect(m_source, &ResultsModel::dataChanged, this, [this] { measureRows(0); });

    const auto refOf = [this](const QModelIndex &index) {
        return m_source->pointRefAt(sorted().mapToSource(index).row());
    };
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [=, &runList](const QModelIndex &current) {
                if (current.isValid() && refOf(current) != runList.selection())
                    runList.select(refOf(current));
            });
    connect(&runList, &RunList::selectionChanged, this, [=, this, &runList] {
        const std::optional<PointRef> &ref = runList.selection();
        if (ref && (!currentIndex().isValid() || refOf(currentIndex()) != ref))
            selectionModel()->setCurrentIndex(sorted().mapFromSource(m_source->indexOf(*ref)),
                                              QItemSelectionModel::ClearAndSelect |
                                                  QItemSelectionModel::Rows);
    });
}

void ResultsTable::measureTitles()
{
    m_neededWidths.resize(m_source->columnCount({}));
    for (int column = 0; column < std::ssize(m_neededWidths); ++column)
        m_neededWidths[column] =
            cellPadding +
            fontMetrics().horizontalAdvance(
                m_source->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
    fitColumns();
}

/// Columns only ever widen during a run, so that they do not jitter.
void ResultsTable::measureRows(int first)
{
    for (const int row : m_source->sampleOfRows(first)) {
        for (int column = 0; column < std::ssize(m_neededWidths); ++column) {
            const QString text = m_source->index(row, column).data().toString();
            m_neededWidths[column] = std::max(m_neededWidths[column],
                                              cellPadding + fontMetrics().horizontalAdvance(text));
        }
    }
    fitColumns();
}

std::vector<int> ResultsTable::widthsWithin(int room) const
{
    using Importance = ResultsModel::Importance;
    constexpr int maxExtraPadding = 24;
    std::vector<int> widths = m_neededWidths;
    const auto count = static_cast<int>(widths.size());
    for (int column = 0; column < count; ++column)
        widths[column] = m_source->isIdle(column) ? 0 : widths[column];
    if (m_showAll->isChecked())
        return widths;

    const auto spare = [&] { return room - std::accumulate(widths.begin(), widths.end(), 0); };
    const auto leaveOut = [&](Importance importance) {
        for (int column = count - 1; column >= 0 && spare() < 0; --column)
            widths[column] = m_source->importanceOf(column) == importance ? 0 : widths[column];
    };
    // The first column names the device and the configuration, and can be very long.
    const auto narrowFirstTo = [&](int least) {
        widths[0] = std::clamp(widths[0] + spare(), std::min(widths[0], least), widths[0]);
    };
    leaveOut(Importance::Detail);
    narrowFirstTo(room * 2 / 5);
    leaveOut(Importance::Secondary);
    leaveOut(Importance::Result);
    narrowFirstTo(horizontalHeader()->minimumSectionSize());

    const auto shown = static_cast<int>(count - std::ranges::count(widths, 0));
    const int extra = std::clamp(spare() / shown, 0, maxExtraPadding);
    for (int &width : widths)
        width += width > 0 ? extra : 0;
    return widths;
}

void ResultsTable::fitColumns()
{
    // Room is always left for the vertical scroll bar, so that no column vanishes when it appears.
    const std::vector<int> widths =
        widthsWithin(width() - 2 * frameWidth() -
                     style()->pixelMetric(QStyle::PM_ScrollBarExtent, nullptr, this));
    for (int column = 0; column < std::ssize(widths); ++column) {
        setColumnHidden(column, widths[column] == 0);
        if (widths[column] > 0)
            setColumnWidth(column, widths[column]);
    }
}

void ResultsTable::resizeEvent(QResizeEvent *event)
{
    ValueTable::resizeEvent(event);
    fitColumns();
}

/// Adds what the table had no room for to a row's tooltip.
bool ResultsTable::viewportEvent(QEvent *event)
{
    if (event->type() != QEvent::ToolTip)
        return ValueTable::viewportEvent(event);
    const auto *help = static_cast<QHelpEvent *>(event);
    const QModelIndex cell = indexAt(help->pos());
    QStringList omitted;
    for (int column = 0; cell.isValid() && column < model()->columnCount(); ++column) {
        if (columnWidth(column) < m_neededWidths[column] && !m_source->isIdle(column))
            omitted << (model()->headerData(column, Qt::Horizontal).toString() + ": " +
                        cell.siblingAtColumn(column).data().toString())
                           .toHtmlEscaped();
    }
    QString text = cell.data(Qt::ToolTipRole).toString();
    if (!omitted.isEmpty())
        text += "<p>" + omitted.join("<br>");
    QToolTip::showText(help->globalPos(), text, viewport(), visualRect(cell));
    return true;
}

} // namespace kwb
