#pragma once

#include "gui/buffers/ShownBuffer.h"

#include <QWidget>

class QScrollBar;
class QTableView;

namespace kwb {

class ElementModel;

/// Shows a row for each element, and a column for each of its values. Qt's own scrolling cannot
/// handle billions of rows, so the model holds only those that are in view.
class ElementTable : public QWidget
{
public:
    ElementTable(ShownBuffer &buffer, const QString &name, const QString &accessibleName);

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    int rowsInView() const;
    std::int64_t lastFirst() const;
    /// How many rows one step of the scroll bar stands for.
    std::int64_t rowsPerStep() const;
    void scrollTo(std::int64_t first);
    void showRows(std::int64_t first, const ElementsAnswer &elements);
    void followSelection();
    void highlightSelection();
    bool handleKey(int key);

    ShownBuffer &m_buffer;
    ElementModel *m_model;
    QTableView *m_table;
    QScrollBar *m_scrollBar;
    std::int64_t m_first = 0;
};

} // namespace kwb
