#include "gui/profile/LineTable.h"

#include "common/model/Lists.h"
#include "control/results/LineColumns.h"
#include "gui/profile/HeatMargin.h"
#include "gui/window/Theme.h"

#include <QFontDatabase>
#include <QHeaderView>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QStandardItemModel>
#include <QStyledItemDelegate>

namespace kwb {
namespace {

/// The columns that come before those of lineColumns().
enum LeadingColumn { FileColumn, NumberColumn, CodeColumn, FirstFigure };

int shareColumn()
{
    return FirstFigure +
           static_cast<int>(std::ranges::find(lineColumns(), "share_pct", &LineColumn::name) -
                            lineColumns().begin());
}

/// Draws a percentage with a bar under it.
class ShareDelegate : public QStyledItemDelegate
{
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option,
               const QModelIndex &index) const override
    {
        QStyledItemDelegate::paint(painter, option, index);
        const QRectF room = option.rect.adjusted(4, 0, -4, 0);
        const double length = room.width() * index.data(ValueTable::valueRole).toDouble() / 100;
        painter->fillRect(QRectF(room.right() - length, room.bottom() - 3, length, 3),
                          heatColor(option.palette));
    }
};

QStandardItem *cellItem(const QString &text, const QVariant &value, Qt::Alignment alignment)
{
    auto *item = new QStandardItem(text);
    item->setData(value, ValueTable::valueRole);
    item->setTextAlignment(alignment | Qt::AlignVCenter);
    item->setEditable(false);
    return item;
}

QList<QStandardItem *> rowOf(const LineProfile &line)
{
    const QString code = qt(line.code).simplified();
    QList<QStandardItem *> row{
        cellItem(qt(line.file).section('/', -1), qt(line.file), Qt::AlignLeft),
        cellItem(QString::number(line.line), qlonglong{line.line}, Qt::AlignRight),
        cellItem(code, code, Qt::AlignLeft)};
    row[FileColumn]->setToolTip("<p>" + html(line.file));
    row[CodeColumn]->setToolTip("<p style='white-space:pre'>" + code.toHtmlEscaped());
    row[CodeColumn]->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    for (const LineColumn &column : lineColumns()) {
        const std::optional<double> value = column.value(line);
        const bool isCount = value && column.decimals == 0 && column.unit.empty();
        row << cellItem(qt(column.text(line)),
                        isCount ? QVariant(std::llround(*value))
                        : value ? QVariant(*value)
                                : QVariant(),
                        Qt::AlignRight);
    }
    return row;
}

} // namespace

LineTable::LineTable(const LineHandler &opened) : m_model(new QStandardItemModel(this))
{
    withNames(this, "profileLines", "Counts by source line");
    const auto addHeader = [this](const std::string &name, const std::string &title,
                                  const std::string &help, Qt::Alignment alignment) {
        QStandardItem *header = cellItem(qt(title), qt(name), alignment);
        header->setToolTip("<p>" + html(help));
        m_model->setHorizontalHeaderItem(m_model->columnCount(), header);
    };
    addHeader("file", "File", "The source file", Qt::AlignLeft);
    addHeader("line", "Line", "The line's number. Click a row to go there.", Qt::AlignRight);
    addHeader("code", "Code", "The line as it was when it was counted", Qt::AlignLeft);
    for (const LineColumn &column : lineColumns())
        addHeader(column.name, column.title, column.help, Qt::AlignRight);
    sorted().setSourceModel(m_model);
    setItemDelegateForColumn(shareColumn(), new ShareDelegate(this));
    sortByColumn(shareColumn(), Qt::DescendingOrder);

    for (const auto signal : {&QTableView::clicked, &QTableView::activated}) {
        connect(this, signal, this, [opened](const QModelIndex &index) {
            opened(index.siblingAtColumn(FileColumn).data(valueRole).toString().toStdString(),
                   index.siblingAtColumn(NumberColumn).data(valueRole).toInt());
        });
    }
}

void LineTable::setLines(const std::vector<LineProfile> &lines)
{
    m_model->setRowCount(0);
    for (const LineProfile &line : lines)
        m_model->appendRow(rowOf(line));

    const auto anyLine = [&](auto holds) { return std::ranges::any_of(lines, holds); };
    setColumnHidden(FileColumn, !anyLine([&](auto &line) { return line.file != lines[0].file; }));
    setColumnHidden(CodeColumn, !anyLine([](auto &line) { return !line.code.empty(); }));
    for (int column = FirstFigure; const LineColumn &figure : lineColumns())
        setColumnHidden(column++,
                        !anyLine([&](auto &line) { return figure.value(line).value_or(0) != 0; }));
    const int widestCode = 66 * fontMetrics().averageCharWidth();
    for (int column = 0; column < m_model->columnCount(); ++column) {
        const int title =
            fontMetrics().horizontalAdvance(m_model->horizontalHeaderItem(column)->text());
        setColumnWidth(column,
                       std::min(widestCode, std::max(sizeHintForColumn(column) + 8, title + 24)));
    }
}

void LineTable::selectLine(const std::string &file, std::int64_t line)
{
    for (int row = 0; row < model()->rowCount(); ++row) {
        if (model()->index(row, FileColumn).data(valueRole) == qt(file) &&
            model()->index(row, NumberColumn).data(valueRole).toLongLong() == line)
            setCurrentIndex(model()->index(row, NumberColumn));
    }
}

} // namespace kwb
