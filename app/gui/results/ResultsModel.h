#pragma once

#include "control/results/Columns.h"
#include "control/results/RunComparison.h"
#include "gui/results/ValueTable.h"
#include "gui/window/RunList.h"

#include <QAbstractTableModel>

namespace kwb {

/// A table model with a row for each point (the measurement at one size n) of the shown run. Rows
/// are in the order in which the points arrived.
class ResultsModel : public QAbstractTableModel
{
public:
    /// The role of a cell's plain number or text, for sorting and copying. In the header, this role
    /// gives the column's name in CSV.
    static constexpr int valueRole = ValueTable::valueRole;

    ResultsModel(RunList &runList, QObject *parent);

    PointRef pointRefAt(int row) const { return m_rows[row]; }
    /// The index of the point's row, which is invalid if the point has no row yet.
    QModelIndex indexOf(PointRef ref) const;
    /// Whether the column has nothing to tell about this run. Such a column is still copied.
    bool isIdle(int column) const;
    /// When the view lacks room, it leaves out the columns of least importance first.
    enum class Importance { Detail, Secondary, Result, Essential };
    Importance importanceOf(int column) const;
    /// A few of the rows from `first` on that stand for them all when columns are sized: rows at
    /// even steps, the last row, and one with each status.
    std::vector<int> sampleOfRows(int first) const;

    int rowCount(const QModelIndex &parent) const override;
    int columnCount(const QModelIndex &parent) const override;
    QVariant data(const QModelIndex &index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    /// Whether `column` is the standard column `name`. A scenario can add columns of its own, and
    /// one of those with the same name does not count.
    bool isColumn(int column, std::string_view name) const;
    QVariant toolTip(int column, const ResultRow &row) const;
    void addComparisonColumns();
    void reset();
    void appendNewRows();

    const Point &pointOf(PointRef ref) const { return m_run->series[ref.series].points[ref.index]; }

    RunList &m_runList;
    /// The run that the rows belong to. When another run is shown, a panel that hears of it first
    /// may resize the table, which then asks about the old rows.
    const Run *m_run = nullptr;
    std::vector<Column> m_columns;
    /// Each point paired with its match in the baseline run. The pairs hold pointers, which a
    /// growing run can invalidate, so appendNewRows() rebuilds them.
    std::map<std::pair<const Series *, std::int64_t>, PointPair> m_pairsBySeriesAndN;
    std::vector<PointRef> m_rows;
    std::vector<int> m_rowsPerSeries;
};

} // namespace kwb
