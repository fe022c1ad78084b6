#include "gui/results/ValueTable.h"

#include "control/results/CsvReport.h"
#include "gui/window/Theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QSortFilterProxyModel>

namespace kwb {

ValueTable::ValueTable() : m_sorted(new QSortFilterProxyModel(this))
{
    m_sorted->setSortRole(valueRole);
    QTableView::setModel(m_sorted);

    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setResizeContentsPrecision(50);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    setSortingEnabled(true);
    setSelectionBehavior(SelectRows);
    setAlternatingRowColors(true);
    setShowGrid(false);
    setTabKeyNavigation(false);
    setWordWrap(false);
    setHorizontalScrollMode(ScrollPerPixel);
}

void ValueTable::keyPressEvent(QKeyEvent *event)
{
    event->matches(QKeySequence::Copy) ? copySelectedRows() : QTableView::keyPressEvent(event);
}

void ValueTable::copySelectedRows() const
{
    const auto line = [this](auto valueAt) {
        QStringList fields;
        for (int column = 0; column < model()->columnCount(); ++column) {
            const QVariant value = valueAt(column);
            fields << (value.typeId() == QMetaType::QString
                           ? qt(escapeFormula(value.toString().simplified().toStdString()))
                           : value.toString());
        }
        return fields.join('\t') + '\n';
    };
    QString text =
        line([this](int column) { return model()->headerData(column, Qt::Horizontal, valueRole); });
    for (int row = 0; row < model()->rowCount(); ++row) {
        if (selectionModel()->isRowSelected(row))
            text += line([&](int column) { return model()->index(row, column).data(valueRole); });
    }
    QGuiApplication::clipboard()->setText(text);
}

} // namespace kwb
