#include "gui/findings/FindingsList.h"

#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QAbstractTextDocumentLayout>
#include <QClipboard>
#include <QGuiApplication>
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
        return layOut(option, index)->size().toSize();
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
};

/// A table of the trail's lines. Each number links to its position in the trail.
QString trailHtml(const Finding &finding, const QString &muted)
{
    QString table = "<table style='margin-top:4px'>";
    for (int position = 0; const TrailLine &line : finding.trail) {
        const QString place =
            (line.file == finding.file ? "" : html(line.file) + ':') + QString::number(line.line);
        table +=
            QString("<tr><td align=right><a href='%1'>%2</a>&nbsp;&nbsp;"
                    "<td><code style='color:%3'>%4</code>&nbsp;&nbsp;<td>%5")
                .arg(QString::number(position++), place, muted, html(line.code), html(line.text));
    }
    return table + "</table>";
}

QString plainText(const Finding &finding)
{
    std::string text = finding.kind + ": " + finding.message + ' ' + finding.advice;
    for (const TrailLine &line : finding.trail)
        text += "\n  " + line.file + ':' + std::to_string(line.line) + ": " + line.text;
    return qt(text);
}

QString cardHtml(const MergedFinding &merged, const Run &run, const QPalette &palette)
{
    const Finding &finding = merged.finding;
    std::string where = pointsText(merged, run);
    if (run.series.size() > 1)
        where += " on " + run.series[merged.series].label();
    if (finding.stage)
        where += ", " + std::string(nameOf(*finding.stage)) + " stage";
    const QString muted = mutedColor(palette).name();

    QString card = severityHeading(finding.severity, finding.kind, palette) +
                   QString(" &nbsp;<span style='color:%1'>%2</span><br>").arg(muted, html(where));
    if (!finding.file.empty())
        card += "<a href='line'>" + html(locationOf(finding)) + "</a>: ";
    card += html(finding.message + ' ' + occurrenceOf(finding));
    if (!finding.trail.empty())
        card += trailHtml(finding, muted);
    if (!finding.advice.empty())
        card += QString("<p style='margin-top:4px; color:%1'><b>Next:</b> %2")
                    .arg(muted, html(finding.advice));
    return card;
}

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

    connect(&workspace, &Workspace::runChanged, this, &FindingsList::rebuild);
    connect(&workspace, &Workspace::pointsAdded, this, &FindingsList::rebuild);
    connect(&workspace, &Workspace::selectionChanged, this, &FindingsList::followSelection);
    connect(this, &QListWidget::currentRowChanged, this, [this](int row) {
        if (row >= 0 && !belongsToSelectedPoint(row))
            m_workspace.select({m_findings[row].series, m_findings[row].points[0]});
    });
    for (const auto signal : {&QListWidget::clicked, &QListWidget::activated}) {
        connect(this, signal, this, [this](const QModelIndex &index) {
            const Finding &finding = m_findings[index.row()].finding;
            bool isOnTrail = false;
            const std::size_t position = m_pressedLink.toUInt(&isOnTrail);
            if (isOnTrail && position < finding.trail.size())
                emit m_workspace.sourceRequested(finding.trail[position].file,
                                                 static_cast<int>(finding.trail[position].line));
            else if (finding.line)
                emit m_workspace.sourceRequested(finding.file, static_cast<int>(*finding.line));
        });
    }
}

void FindingsList::rebuild()
{
    const Run *run = m_workspace.shownRun();
    if (!run)
        return;
    const QSignalBlocker blocker(this);
    m_findings = mergedFindings(*run);
    // Entries beyond maxShownFindings are dropped, unless they belong to the selected measurement.
    for (auto row = static_cast<int>(m_findings.size());
         row-- > static_cast<int>(maxShownFindings);) {
        if (!belongsToSelectedPoint(row))
            m_findings.erase(m_findings.begin() + row);
    }
    while (count() > std::ssize(m_findings))
        delete takeItem(count() - 1);
    for (int row = 0; row < std::ssize(m_findings); ++row) {
        QListWidgetItem *card = row < count() ? item(row) : new QListWidgetItem(this);
        const Finding &finding = m_findings[row].finding;
        card->setText(plainText(finding));
        // Advice that repeats the card above is left out, so that more findings fit in view.
        MergedFinding shown = m_findings[row];
        if (row > 0 && m_findings[row - 1].finding.advice == finding.advice)
            shown.finding.advice.clear();
        card->setData(htmlRole, cardHtml(shown, *run, palette()));
    }
    scheduleDelayedItemsLayout();
    viewport()->update();
}

bool FindingsList::belongsToSelectedPoint(int row) const
{
    const std::optional<PointRef> &ref = m_workspace.selection();
    return ref && m_findings[row].series == ref->series &&
           std::ranges::binary_search(m_findings[row].points, ref->index);
}

void FindingsList::followSelection()
{
    if (m_findings.size() >= maxShownFindings)
        rebuild();
    const QSignalBlocker blocker(this);
    for (int row = count(); row-- > 0;) {
        item(row)->setSelected(belongsToSelectedPoint(row));
        if (belongsToSelectedPoint(row) && !hasFocus())
            scrollToItem(item(row));
    }
}

void FindingsList::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        rebuild();
    QListWidget::changeEvent(event);
}

void FindingsList::mousePressEvent(QMouseEvent *event)
{
    m_pressedLink = static_cast<CardDelegate *>(itemDelegate())->linkAt(event->pos());
    QListWidget::mousePressEvent(event);
}

void FindingsList::keyPressEvent(QKeyEvent *event)
{
    m_pressedLink.clear();
    if (!event->matches(QKeySequence::Copy))
        return QListWidget::keyPressEvent(event);
    QStringList lines;
    for (const QListWidgetItem *each : selectedItems())
        lines << each->text();
    QGuiApplication::clipboard()->setText(lines.join('\n'));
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
        m_workspace.shownRun() ? "Nothing has gone wrong."
                               : "Timeouts, crashes and wrong results are explained here.");
}

} // namespace kwb
