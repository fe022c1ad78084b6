#include "gui/watch/KernelTable.h"

#include "common/model/Text.h"
#include "gui/window/Theme.h"

#include <QApplication>
#include <QHeaderView>
#include <QSortFilterProxyModel>

namespace kwb {

class KernelModel : public QAbstractTableModel
{
public:
    enum Column { NameColumn, ApiColumn, Launches, Total, Mean, Longest, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void setKernels(const std::vector<KernelTally> &kernels)
    {
        const auto count = static_cast<int>(kernels.size());
        if (count < rowCount()) {
            beginResetModel();
            m_kernels.clear();
            endResetModel();
        }
        const int known = rowCount();
        std::copy_n(kernels.begin(), known, m_kernels.begin());
        if (known > 0)
            emit dataChanged(index(0, 0), index(known - 1, ColumnCount - 1));
        if (count > known) {
            beginInsertRows({}, known, count - 1);
            m_kernels = kernels;
            endInsertRows();
        }
    }

    int rowCount(const QModelIndex &parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_kernels.size());
    }
    int columnCount(const QModelIndex &parent) const override
    {
        return parent.isValid() ? 0 : ColumnCount;
    }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override
    {
        constexpr std::array titles = {"Kernel", "API", "Launches", "Total", "Mean", "Longest"};
        constexpr std::array keys = {"kernel",   "api",     "launches",
                                     "total_ms", "mean_ms", "longest_ms"};
        if (orientation == Qt::Vertical)
            return {};
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(column);
        if (role == ValueTable::valueRole)
            return keys.at(column);
        return role == Qt::DisplayRole ? titles.at(column) : QVariant();
    }

    QVariant data(const QModelIndex &index, int role) const override
    {
        const KernelTally &kernel = m_kernels[index.row()];
        if (role == Qt::DisplayRole || role == ValueTable::valueRole)
            return cell(kernel, index.column(), role == Qt::DisplayRole);
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(index.column());
        if (role == Qt::DecorationRole && index.column() == NameColumn)
            return seriesColor(index.row(), QApplication::palette());
        if (role == Qt::ToolTipRole && index.column() == NameColumn)
            return "<p>" + html(kernel.name);
        if (role == Qt::ToolTipRole && kernel.timed < kernel.launches)
            return qt(digitGrouped(kernel.timed) + " of the launches have been seen to end, and "
                                                   "only they count in the times.");
        return {};
    }

private:
    static int alignmentOf(int column)
    {
        return static_cast<int>((column < Launches ? Qt::AlignLeft : Qt::AlignRight) |
                                Qt::AlignVCenter);
    }

    static QVariant cell(const KernelTally &kernel, int column, bool asText)
    {
        if (column == NameColumn)
            return qt(asText ? shortKernelName(kernel.name) : kernel.name);
        if (column == ApiColumn)
            return qt(titleOf(kernel.api));
        if (column == Launches)
            return asText ? QVariant(qt(digitGrouped(kernel.launches))) : qint64{kernel.launches};
        if (kernel.timed == 0)
            return asText ? "–" : QVariant();
        const Milliseconds sum = column == Longest ? kernel.longest : kernel.total;
        const Milliseconds time = column == Mean ? sum / double(kernel.timed) : sum;
        return asText ? QVariant(qt(timeText(time))) : time.count();
    }

    std::vector<KernelTally> m_kernels;
};

KernelTable::KernelTable() : m_model(new KernelModel(this))
{
    withNames(this, "watchedKernels", "Kernels");
    sorted().setSourceModel(m_model);
    setIconSize({10, 10});
    horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("00,000,000") + 18);
    horizontalHeader()->setSectionResizeMode(KernelModel::NameColumn, QHeaderView::Stretch);
    sortByColumn(KernelModel::Total, Qt::DescendingOrder);
}

void KernelTable::setKernels(const std::vector<KernelTally> &kernels)
{
    m_model->setKernels(kernels);
}

std::optional<int> KernelTable::selectedKernel() const
{
    const QModelIndexList rows = selectionModel()->selectedRows();
    return rows.size() == 1 ? std::optional(sorted().mapToSource(rows[0]).row()) : std::nullopt;
}

void KernelTable::selectKernel(std::optional<int> kernel)
{
    selectionModel()->setCurrentIndex(
        sorted().mapFromSource(m_model->index(kernel.value_or(-1), 0)),
        QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

} // namespace kwb
