#include "gui/findings/FindingsList.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QAbstractTextDocumentLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QHash>
#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTextDocument>

namespace kwb {
namespace {

constexpr int htmlRole = Qt::UserRole;
constexpr std::size_t maxShownFindings = 100;

/// Draws each item of the list as a card of wrapped rich text.
class CardDelegate : public QStyledItemDelegate
{
public:
    explicit CardDelegate(QListWidget *list) : QStyledItemDelegate(list), m_list(list) {}

    QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        // Laying out rich text is slow, and the list asks for all sizes whenever one has changed.
        if (const int width = m_list->viewport()->width();
            std::exchange(m_width, width) != width ||
            m_sizes.size() > qsizetype{4} * m_list->count())
            m_sizes.clear();
        QSize &size = m_sizes[index.data(htmlRole).toString()];
        if (!size.isValid())
            size = layOut(option, index)->size().toSize();
        return size;
    }

    void paint(QPainter *painter, const QStyleOptionViewItem &option,
               const QModelIndex &index) const override
    {
        QColor tint = option.palette.color(QPalette::Highlight);
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->fillRect(QRect(option.rect.topLeft(), QSize(3, option.rect.height())), tint);
            tint.setAlpha(30);
            painter->fillRect(option.rect, tint);
        }
        painter->save();
        painter->setPen(option.palette.color(QPalette::Window));
        painter->drawLine(option.rect.bottomLeft(), option.rect.bottomRight());
        painter->translate(option.rect.topLeft());
        QAbstractTextDocumentLayout::PaintContext context;
        context.palette = option.palette;
        layOut(option, index)->documentLayout()->draw(painter, context);
        painter->restore();
    }

    /// The target of the link at a position of the list's viewport, if there is one.
    QString linkAt(const QPoint &position) const
    {
        const QModelIndex index = m_list->indexAt(position);
        QStyleOptionViewItem option;
        option.font = m_list->font();
        return layOut(option, index)
            ->documentLayout()
            ->anchorAt(position - m_list->visualRect(index).topLeft());
    }

private:
    std::unique_ptr<QTextDocument> layOut(const QStyleOptionViewItem &option,
                                          const QModelIndex &index) const
    {
        auto document = std::make_unique<QTextDocument>();
        document->setDefaultFont(option.font);
        document->setDocumentMargin(8);
        document->setHtml(index.data(htmlRole).toString());
        document->setTextWidth(m_list->viewport()->width());
        return document;
    }

    QListWidget *m_list;
    mutable int m_width = 0;
    mutable QHash<QString, QSize> m_sizes; ///< by the text of a card, at `m_width`
};

} // namespace

FindingsList::FindingsList(Workspace &workspace) : m_workspace(workspace)
{
    withNames(this, "findings", "Findings");
    setItemDelegate(new CardDelegate(this));
    setResizeMode(Adjust);
    setWordWrap(true);
    setVerticalScrollMode(ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSelectionMode(ExtendedSelection);
    setMouseTracking(true);

    connect(&workspace, &Workspace::runChanged, this, [this] {
        setCurrentRow(-1);
        rebuild();
        scrollToTop();
    });
    connect(&workspace, &Workspace::pointsAdded, this, &FindingsList::rebuild);
    connect(&workspace, &Workspace::selectionChanged, this, &FindingsList::followSelection);
    connect(this, &QListWidget::currentRowChanged, this, [this](int row) {
        m_revealedPlace = 0;
        if (row < 0)
            return;
        selectItsPoint();
        showChoice();
    });
}

const MergedFinding *FindingsList::currentFinding() const
{
    const int row = currentRow();
    return row >= 0 && m_cards[row].isOfShownRun() ? &m_cards[row].merged : nullptr;
}

void FindingsList::selectItsPoint()
{
    if (const MergedFinding *chosen = currentFinding();
        chosen && !belongsToSelectedPoint(m_cards[currentRow()]))
        m_workspace.select({chosen->series, chosen->points[0]});
}

void FindingsList::rebuild()
{
    const Run *run = m_workspace.shownRun();
    const int earlier = m_workspace.earlierIndex();
    m_changes.reset();
    if (earlier >= 0 && !m_workspace.showsRunInProgress())
        m_changes = compareFindings(m_workspace.runs()[earlier], *run);
    std::vector<FindingCard> cards =
        run ? cardsOf(*run, m_changes ? &*m_changes : nullptr) : std::vector<FindingCard>();
    // Cards beyond maxShownFindings are dropped, unless they belong to the selected point.
    std::erase_if(cards, [this, kept = std::size_t{0}](const FindingCard &card) mutable {
        return ++kept > maxShownFindings && !belongsToSelectedPoint(card);
    });

    // The user's choice outlasts a change of the order.
    const auto isChosen = [this](const FindingCard &card) {
        const MergedFinding &chosen = m_cards[currentRow()].merged;
        return card.merged.series == chosen.series && card.merged.finding == chosen.finding;
    };
    const auto chosen = currentRow() >= 0 ? std::ranges::find_if(cards, isChosen) : cards.end();
    const int row = chosen != cards.end() ? static_cast<int>(chosen - cards.begin())
                    : cards.empty()       ? -1
                                          : 0;
    QSignalBlocker blocker(this);
    m_cards = std::move(cards);
    while (count() > std::ssize(m_cards))
        delete takeItem(count() - 1);
    for (int i = 0; i < std::ssize(m_cards); ++i)
        (i < count() ? item(i) : new QListWidgetItem(this))->setText(m_cards[i].plainText());
    if (row != currentRow())
        setCurrentRow(row, QItemSelectionModel::ClearAndSelect);
    blocker.unblock();
    showChoice();
}

void FindingsList::showChoice()
{
    for (int row = 0; row < count(); ++row)
        item(row)->setData(htmlRole, m_cards[row].richText(row == currentRow(), palette()));
    scheduleDelayedItemsLayout();
    viewport()->update();
    emit m_workspace.findingChosen(currentFinding() ? currentFinding()->finding : Finding());
    emit updated();
}

bool FindingsList::belongsToSelectedPoint(const FindingCard &card) const
{
    const std::optional<PointRef> &ref = m_workspace.selection();
    return ref && card.merged.series == ref->series &&
           std::ranges::binary_search(card.merged.points, ref->index);
}

void FindingsList::followSelection()
{
    if (m_cards.size() >= maxShownFindings)
        rebuild();
    const auto belongs = [this](const FindingCard &card) { return belongsToSelectedPoint(card); };
    if (currentRow() < 0 || !m_cards[currentRow()].isOfShownRun() || belongs(m_cards[currentRow()]))
        return;
    if (const auto first = std::ranges::find_if(m_cards, belongs); first != m_cards.end()) {
        setCurrentRow(static_cast<int>(first - m_cards.begin()),
                      QItemSelectionModel::ClearAndSelect);
        scrollToItem(currentItem());
    }
}

void FindingsList::reveal(int place)
{
    if (currentRow() < 0)
        return;
    if (place >= std::ssize(m_cards[currentRow()].places))
        return;
    m_revealedPlace = place;
    const RelatedLine target = m_cards[currentRow()].places[place];
    selectItsPoint();
    emit m_workspace.sourceRequested(target.file, static_cast<int>(target.line));
}

int FindingsList::remainingCount() const
{
    return static_cast<int>(std::ranges::count_if(
        m_cards, [](const FindingCard &card) { return card.change != FindingCard::Change::Gone; }));
}

void FindingsList::step(int direction)
{
    if (currentRow() < 0)
        return;
    const auto isWorthAStop = [](const FindingCard &card) {
        return card.change != FindingCard::Change::Gone &&
               (isDefect(card.merged.finding) || !card.places.empty());
    };
    const bool stopsAtAll = std::ranges::none_of(m_cards, isWorthAStop);
    int row = (currentRow() + direction + count()) % count();
    while (direction != 0 && !stopsAtAll && !isWorthAStop(m_cards[row]))
        row = (row + direction + count()) % count();
    setCurrentRow(row, QItemSelectionModel::ClearAndSelect);
    scrollToItem(currentItem());
    reveal(0);
}

void FindingsList::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        rebuild();
    QListWidget::changeEvent(event);
}

void FindingsList::mousePressEvent(QMouseEvent *event)
{
    // The link is looked up first, because the press closes one card and opens another.
    const int place = static_cast<CardDelegate *>(itemDelegate())->linkAt(event->pos()).toInt();
    const bool opens = indexAt(event->pos()).isValid() && event->button() == Qt::LeftButton &&
                       event->modifiers() == Qt::NoModifier;
    QListWidget::mousePressEvent(event);
    if (opens) {
        scrollToItem(currentItem());
        reveal(place);
    }
}

void FindingsList::mouseMoveEvent(QMouseEvent *event)
{
    // Dragging selects nothing, since the cards move as they open.
    const bool isOnLink =
        !static_cast<CardDelegate *>(itemDelegate())->linkAt(event->pos()).isEmpty();
    viewport()->setCursor(isOnLink ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void FindingsList::keyPressEvent(QKeyEvent *event)
{
    if (event->matches(QKeySequence::Copy)) {
        QStringList lines;
        for (const QListWidgetItem *each : selectedItems())
            lines << each->text();
        return QGuiApplication::clipboard()->setText(lines.join('\n'));
    }
    const int key = event->key();
    if (key == Qt::Key_Return || key == Qt::Key_Enter)
        return reveal(m_revealedPlace);

    const int row = currentRow();
    const int places = row >= 0 ? static_cast<int>(m_cards[row].places.size()) : 0;
    if ((key == Qt::Key_Left || key == Qt::Key_Right) && places > 0) {
        reveal((m_revealedPlace + (key == Qt::Key_Right ? 1 : places - 1)) % places);
    } else {
        QListWidget::keyPressEvent(event);
        if (currentRow() == row)
            return;
        scrollToItem(currentItem());
        reveal(0);
    }
    setFocus(); // Only Return moves the keyboard to the editor.
}

void FindingsList::paintEvent(QPaintEvent *event)
{
    QListWidget::paintEvent(event);
    if (count() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(mutedColor(palette()));
    painter.drawText(
        viewport()->rect().marginsRemoved({16, 0, 16, 0}), Qt::AlignCenter | Qt::TextWordWrap,
        m_workspace.showsRunInProgress() ? "Nothing has been found so far."
        : m_workspace.shownRun()         ? "This run has no findings."
                                 : "Timeouts, crashes and wrong results are explained here.");
}

} // namespace kwb
