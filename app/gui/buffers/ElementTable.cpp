#include "gui/buffers/ElementTable.h"

#include "common/model/Text.h"
#include "gui/buffers/FlawMarks.h"
#include "gui/window/Theme.h"

#include <QCoreApplication>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>
#include <QTableView>

namespace kwb {

/// Consecutive elements of a buffer. If the buffer has flaws, a last column names them.
class ElementModel : public QAbstractTableModel
{
public:
    ElementModel(const ShownBuffer &buffer, QObject *parent)
        : QAbstractTableModel(parent), m_buffer(buffer)
    {}

    void setRows(std::int64_t first, ElementsAnswer elements)
    {
        beginResetModel();
        m_first = first;
        m_elements = std::move(elements);
        m_type = m_buffer.facts().type;
        m_lanes = m_buffer.lanes();
        m_namesFlaws = m_buffer.hasFlaws();
        endResetModel();
    }

    std::int64_t first() const { return m_first; }
    Flaws flawsOf(int row) const { return m_elements.flaws.at(row); }

    int rowCount(const QModelIndex &parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_elements.flaws.size());
    }

    int columnCount(const QModelIndex &parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_lanes.size()) + (m_namesFlaws ? 1 : 0);
    }

    QVariant data(const QModelIndex &index, int role) const override
    {
        const Flaws flaws = flawsOf(index.row());
        if (index.column() == std::ssize(m_lanes)) {
            if (role == Qt::DecorationRole && flaws != 0)
                return flawMark(chiefOf(flaws));
            return role == Qt::DisplayRole ? flawsText(flaws) : QVariant();
        }
        if (role == Qt::DisplayRole)
            return laneText(m_lanes[index.column()],
                            &m_elements.bytes.at(index.row() * m_type.size));
        if (role == Qt::TextAlignmentRole)
            return (Qt::AlignRight | Qt::AlignVCenter).toInt();
        if (role == Qt::ForegroundRole && flaws != 0)
            return severityColor(Severity::Error, QPalette());
        return {};
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (role != Qt::DisplayRole)
            return {};
        if (orientation == Qt::Vertical)
            return qt(digitGrouped(m_first + section));
        if (section >= std::ssize(m_lanes))
            return "flaw";
        return qt(m_lanes[section].name.empty() ? m_type.name : m_lanes[section].name);
    }

private:
    const ShownBuffer &m_buffer;
    std::int64_t m_first = 0;
    ElementsAnswer m_elements;
    DataType m_type;
    std::vector<Lane> m_lanes;
    bool m_namesFlaws = false;
};

ElementTable::ElementTable(ShownBuffer &buffer, const QString &name, const QString &accessibleName)
    : m_buffer(buffer), m_model(new ElementModel(buffer, this)),
      m_table(withNames(new QTableView, name, accessibleName)),
      m_scrollBar(withNames(new QScrollBar(Qt::Vertical), "", "Position in the buffer"))
{
    m_table->setModel(m_model);
    m_table->setTabKeyNavigation(false);
    m_table->setSelectionBehavior(QTableView::SelectRows);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    m_table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    m_table->installEventFilter(this);
    m_table->viewport()->installEventFilter(this);
    setFocusProxy(m_table);

    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_table);
    layout->addWidget(m_scrollBar);

    connect(m_scrollBar, &QScrollBar::valueChanged, this,
            [this](int steps) { scrollTo(steps * rowsPerStep()); });
    connect(m_table, &QTableView::clicked, this, [this](const QModelIndex &cell) {
        const bool isFlawed = m_model->flawsOf(cell.row()) != 0;
        m_buffer.select(m_model->first() + cell.row());
        if (isFlawed)
            emit m_buffer.picked();
    });
    connect(&buffer, &ShownBuffer::selectionChanged, this, &ElementTable::followSelection);
    connect(&buffer, &ShownBuffer::changed, this, [this] {
        m_model->setRows(0, {});
        followSelection();
    });
}

int ElementTable::rowsInView() const
{
    return std::max(1, m_table->viewport()->height() /
                           m_table->verticalHeader()->defaultSectionSize());
}

std::int64_t ElementTable::lastFirst() const
{
    return std::max<std::int64_t>(0, m_buffer.facts().count - rowsInView());
}

std::int64_t ElementTable::rowsPerStep() const
{
    return 1 + (lastFirst() >> 30);
}

void ElementTable::scrollTo(std::int64_t first)
{
    m_first = std::clamp<std::int64_t>(first, 0, lastFirst());
    const QSignalBlocker blocker(m_scrollBar);
    m_scrollBar->setRange(0, static_cast<int>(ceilDiv(lastFirst(), rowsPerStep())));
    m_scrollBar->setPageStep(rowsInView());
    m_scrollBar->setValue(static_cast<int>(ceilDiv(m_first, rowsPerStep())));
    if (m_buffer.isReady() && m_buffer.kind() == ViewKind::Table)
        m_buffer.ask<ElementsAnswer>(this, ElementsQuery{m_first, rowsInView()},
                                     std::bind_front(&ElementTable::showRows, this, m_first));
}

void ElementTable::showRows(std::int64_t first, const ElementsAnswer &elements)
{
    const bool isNew = m_model->rowCount({}) == 0;
    const int sideways = m_table->horizontalScrollBar()->value();
    m_model->setRows(first, elements);
    if (isNew) {
        // The widths suit the longest number of the type, so that they stay while scrolling.
        const std::int64_t bytes = sizeOf(m_buffer.lanes()[0].scalar);
        const int digits =
            std::ssize(m_buffer.lanes()) > 1 && bytes < 4 ? 7 : (bytes < 8 ? 15 : 24);
        m_table->horizontalHeader()->setDefaultSectionSize(
            fontMetrics().horizontalAdvance(QString(digits, '0')));
        m_table->horizontalHeader()->setStretchLastSection(m_model->columnCount({}) >
                                                           std::ssize(m_buffer.lanes()));
        m_table->verticalHeader()->setFixedWidth(
            fontMetrics().horizontalAdvance(qt(digitGrouped(m_buffer.facts().count)) + "00"));
    }
    highlightSelection();
    m_table->horizontalScrollBar()->setValue(sideways);
}

void ElementTable::followSelection()
{
    const std::int64_t index = m_buffer.selected().value_or(m_first);
    const std::int64_t rows = rowsInView();
    // A step past the edge scrolls by that step, and a jump puts the element in the middle.
    const bool isNear = index >= m_first - 1 && index <= m_first + rows;
    scrollTo(isNear ? std::clamp(m_first, index - rows + 1, index) : index - rows / 2);
    highlightSelection();
}

void ElementTable::highlightSelection()
{
    const std::int64_t row = m_buffer.selected().value_or(-1) - m_model->first();
    if (row >= 0 && row < m_model->rowCount({}))
        m_table->setCurrentIndex(
            m_model->index(static_cast<int>(row), std::max(0, m_table->currentIndex().column())));
    else
        m_table->clearSelection();
}

bool ElementTable::handleKey(int key)
{
    const std::int64_t index = m_buffer.selected().value_or(m_first - 1);
    const std::int64_t distance = key == Qt::Key_Up || key == Qt::Key_Down ? 1 : rowsInView();
    if (key == Qt::Key_Up || key == Qt::Key_PageUp)
        m_buffer.select(index - distance);
    else if (key == Qt::Key_Down || key == Qt::Key_PageDown)
        m_buffer.select(index + distance);
    else if (key == Qt::Key_Home || key == Qt::Key_End)
        m_buffer.select(key == Qt::Key_Home ? 0 : m_buffer.facts().count);
    else if (key == Qt::Key_Return || key == Qt::Key_Enter)
        emit m_buffer.activated();
    else
        return false;
    return true;
}

bool ElementTable::eventFilter(QObject *watched, QEvent *event)
{
    if (event->type() == QEvent::KeyPress)
        return handleKey(static_cast<QKeyEvent *>(event)->key());
    if (watched == m_table)
        return false;
    if (event->type() == QEvent::Resize)
        followSelection();
    if (event->type() != QEvent::Wheel || static_cast<QWheelEvent *>(event)->angleDelta().y() == 0)
        return false;
    return QCoreApplication::sendEvent(m_scrollBar, event);
}

} // namespace kwb
