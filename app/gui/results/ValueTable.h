#pragma once

#include <QTableView>

class QSortFilterProxyModel;

namespace kwb {

/// A table whose columns sort by value, and whose rows are copied as plain numbers.
class ValueTable : public QTableView
{
public:
    /// The role in which a model gives a cell's plain value, and a column's name for copying.
    static constexpr int valueRole = Qt::UserRole;

protected:
    ValueTable();

    /// The view's own model, to which a subclass gives its source.
    QSortFilterProxyModel &sorted() const { return *m_sorted; }
    void keyPressEvent(QKeyEvent *event) override;

private:
    void copySelectedRows() const;

    QSortFilterProxyModel *m_sorted;
};

} // namespace kwb
