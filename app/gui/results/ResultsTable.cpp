#include "gui/results/ResultsTable.h"

#include "gui/results/ResultsModel.h"
#include "gui/window/Theme.h"

#include <QSortFilterProxyModel>

namespace kwb {

ResultsTable::ResultsTable(RunList &runList)
{
    withNames(this, "results", "Results");
    auto *source = new ResultsModel(runList, this);
    sorted().setSourceModel(source);

    const auto fitColumns = [this, source] {
        for (int column = 0; column < model()->columnCount(); ++column) {
            setColumnHidden(column, source->isHidden(column));
            const QString title = model()->headerData(column, Qt::Horizontal).toString();
            setColumnWidth(column, 10 + std::max(sizeHintForColumn(column),
                                                 fontMetrics().horizontalAdvance(title) + 6));
        }
    };
    fitColumns();
    connect(&runList, &RunList::runChanged, this, fitColumns);
    connect(&runList, &RunList::pointsAdded, this, fitColumns);
    connect(&runList, &RunList::comparedRunsChanged, this, fitColumns);

    const auto refOf = [=, this](const QModelIndex &index) {
        return source->pointRefAt(sorted().mapToSource(index).row());
    };
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [=, &runList](const QModelIndex &current) {
                if (current.isValid() && refOf(current) != runList.selection())
                    runList.select(refOf(current));
            });
    connect(&runList, &RunList::selectionChanged, this, [=, this, &runList] {
        const std::optional<PointRef> &ref = runList.selection();
        if (ref && (!currentIndex().isValid() || refOf(currentIndex()) != ref))
            selectionModel()->setCurrentIndex(sorted().mapFromSource(source->indexOf(*ref)),
                                              QItemSelectionModel::ClearAndSelect |
                                                  QItemSelectionModel::Rows);
    });
}

} // namespace kwb
