#include "gui/charts/ThemedPlot.h"

#include "control/results/ChartKind.h"
#include "control/results/OutputFile.h"
#include "control/scenario/TextFile.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"

#include <QMenu>
#include <QTemporaryDir>
#include <QToolTip>

namespace kwb {
namespace {

QCPPlottableLegendItem *itemOfLegendAt(const QCPLegend &legend, const QPointF &pixel)
{
    for (int index = 0; index < legend.itemCount(); ++index) {
        if (legend.item(index) && legend.item(index)->rect().contains(pixel.toPoint()))
            return qobject_cast<QCPPlottableLegendItem *>(legend.item(index));
    }
    return nullptr;
}

/// Breaks an axis's label in two at the first space past its middle, if it is longer than `room`.
void wrapLabel(QCPAxis &axis, int room)
{
    QString label = axis.label().replace('\n', ' ');
    const qsizetype space = label.indexOf(' ', label.size() / 2);
    if (space >= 0 && QFontMetrics(axis.labelFont()).horizontalAdvance(label) > room)
        label[space] = '\n';
    axis.setLabel(label);
}

/// Moves an axis by a fraction of its length.
void pan(QCPAxis &axis, double fraction)
{
    const QCPRange range = axis.range();
    axis.moveRange(axis.scaleType() == QCPAxis::stLogarithmic
                       ? std::pow(range.upper / range.lower, fraction)
                       : fraction * range.size());
}

} // namespace

ThemedPlot::ThemedPlot(const QString &name, const QString &accessibleName)
    : m_offScale(new OffScaleStrip(*this))
{
    withNames(this, name, accessibleName);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(200, 130);
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    setAutoAddPlottableToLegend(false);

    // updateLayout() places the legend, in the lower margin of the whole plot.
    axisRect()->insetLayout()->take(legend);
    plotLayout()->setAutoMargins(QCP::msNone);
    legend->setBrush(Qt::NoBrush);
    legend->setBorderPen(Qt::NoPen);
    legend->setMargins({0, 0, 0, 4});
    legend->setIconSize(40, 14);
    legend->setIconTextPadding(5);
    legend->setColumnSpacing(12);
    legend->setRowSpacing(0);

    addAction("Save Chart…", this, &ThemedPlot::askToSave)->setObjectName(name + "Save");
    connect(this, &QCustomPlot::legendClick, this, [this](auto *, QCPAbstractLegendItem *item) {
        if (auto *entry = qobject_cast<QCPPlottableLegendItem *>(item))
            toggle(fullNameOf(*entry));
    });
}

void ThemedPlot::toggle(const QString &name)
{
    if (!m_hiddenNames.remove(name))
        m_hiddenNames.insert(name);
    QTimer::singleShot(0, this, &ThemedPlot::refresh);
}

void ThemedPlot::updateLayout()
{
    const QSize strip = m_offScale->roomNeeded();
    axisRect()->setMinimumMargins({std::max(10, strip.width()), 14 + strip.height(), 22, 10});
    const int border = m_saving ? 10 : 0;
    const int legendHeight = arrangeLegend(*legend, viewport() - QMargins(6, 0, 6, border));
    plotLayout()->setMargins({border, border, border, border + legendHeight});
    const int labelRoom =
        viewport().height() - legendHeight - strip.height() - 4 * fontMetrics().height();
    for (QCPAxis *axis : {yAxis, yAxis2})
        wrapLabel(*axis, labelRoom);
    QCustomPlot::updateLayout();
    placeLabels(*this, m_labels);
}

void ThemedPlot::listInLegend(QCPAbstractPlottable *plottable, const QString &name)
{
    plottable->setName(name);
    plottable->setVisible(!m_hiddenNames.contains(name));
    if (m_saving && !plottable->visible())
        return;
    plottable->addToLegend();
    QFont entryFont = font();
    entryFont.setStrikeOut(!plottable->visible());
    legend->itemWithPlottable(plottable)->setFont(entryFont);
}

void ThemedPlot::askToSave()
{
    chooseFileToWrite(
        window(), "Save Chart", "PNG or PDF (*.png *.pdf)",
        std::filesystem::current_path() / "chart.png", [this](const std::filesystem::path &file) {
            try {
                save(file);
            } catch (const InputError &error) {
                QMessageBox::warning(window(), "Not Saved", "<p>" + html(error.what()));
            }
        });
}

QCPLayoutGrid *ThemedPlot::makeHeading(int width)
{
    auto *heading = new QCPLayoutGrid;
    plotLayout()->insertRow(0);
    plotLayout()->addElement(0, 0, heading);
    plotLayout()->setRowStretchFactor(0, 1e-3);
    heading->setRowSpacing(0);
    for (const QString &line : title().split('\n')) {
        QFont lineFont = font();
        if (heading->rowCount() == 0) {
            lineFont.setBold(true);
            lineFont.setPixelSize(lineFont.pixelSize() + 3);
        }
        auto *text = new QCPTextElement(
            this, QFontMetrics(lineFont).elidedText(line, Qt::ElideRight, width), lineFont);
        text->setTextColor(palette().color(QPalette::Text));
        heading->addElement(heading->rowCount(), 0, text);
    }
    return heading;
}

void ThemedPlot::save(const std::filesystem::path &file)
{
    constexpr QSize size(900, 560);
    const bool pdf = isPdfChart(file);
    refresh();
    if (!m_emptyMessage.isEmpty())
        throw InputError("{}", m_emptyMessage.toStdString());
    const QTemporaryDir folder;
    const QString temporaryFile = folder.filePath("chart");

    // The font is large enough to be read when the picture is scaled to the width of a page.
    QFont printFont = font();
    printFont.setPixelSize(14);
    m_saving = true;
    setFont(printFont);
    setPalette(lightPalette());
    refresh();
    QCPLayoutGrid *heading = makeHeading(size.width() - 40);
    const bool saved = pdf ? savePdf(temporaryFile, size.width(), size.height(), QCP::epNoCosmetic,
                                     "Kernel Workbench", title().simplified())
                           : savePng(temporaryFile, size.width(), size.height(), 2, -1, 192);
    plotLayout()->remove(heading);
    plotLayout()->simplify();
    m_saving = false;
    setFont({});
    setPalette({});
    refresh();

    if (!saved)
        throw InputError("the chart could not be written in the folder for temporary files");
    OutputFile::save(file, readBytes(temporaryFile.toStdString(), std::int64_t{1} << 30));
}

void ThemedPlot::clearDrawing()
{
    legend->clearItems();
    clearPlottables();
    clearItems();
    m_labels.clear();
    m_offScale->clear();
}

void ThemedPlot::refresh()
{
    clearDrawing();
    applyPalette();
    m_emptyMessage = populate();
    if (!m_emptyMessage.isEmpty())
        clearDrawing();
    for (QCPAxis *axis : {xAxis, yAxis}) {
        axis->setVisible(m_emptyMessage.isEmpty());
        axis->grid()->setVisible(m_emptyMessage.isEmpty());
    }
    legend->setVisible(legend->itemCount() > 0);
    if (!m_emptyMessage.isEmpty()) {
        QCPItemText *text = addText(m_emptyMessage, mutedColor(palette()));
        text->position->setType(QCPItemPosition::ptViewportRatio);
        text->position->setCoords(0.5, 0.5);
        text->setClipToAxisRect(false);
    } else if (!m_zoomed) {
        fitAxes();
    }
    replot(rpQueuedReplot);
}

void ThemedPlot::resetZoom()
{
    m_zoomed = false;
    refresh();
}

void ThemedPlot::addHorizontalLine(double value, const QString &label, const QColor &color)
{
    auto *line = new QCPItemLine(this);
    line->setPen(QPen(color, 1.2, Qt::DashLine));
    line->setLayer("grid");
    for (const auto &[position, x] : {std::pair(line->start, 0.0), std::pair(line->end, 1.0)}) {
        position->setTypeX(QCPItemPosition::ptAxisRectRatio);
        position->setCoords(x, value);
    }
    addLabel(label, {qQNaN(), value}, color);
}

void ThemedPlot::addLabel(const QString &text, const QPointF &anchor, const QColor &color)
{
    m_labels.push_back({addText(text, color), anchor});
}

QCPGraph *ThemedPlot::addPoints(const QList<QPointF> &points, const QCPScatterStyle &style,
                                const QPen &line)
{
    QList<QCPGraphData> values;
    values.reserve(points.size());
    for (const QPointF &point : points) {
        if (std::isfinite(point.x()))
            values.append({point.x(), std::isfinite(point.y()) ? point.y() : qQNaN()});
    }
    QCPGraph *graph = addGraph();
    graph->data()->set(values, std::ranges::is_sorted(values, {}, &QCPGraphData::key));
    graph->setScatterStyle(style);
    line == Qt::NoPen ? graph->setLineStyle(QCPGraph::lsNone) : graph->setPen(line);
    return graph;
}

QCPItemText *ThemedPlot::addText(const QString &text, const QColor &color)
{
    auto *item = new QCPItemText(this);
    item->setText(text);
    item->setColor(color);
    item->setFont(font());
    item->setPadding({2, 2, 2, 2});
    return item;
}

void ThemedPlot::applyPalette()
{
    const QColor text = palette().color(QPalette::Text);
    const QColor muted = mutedColor(palette());
    QColor faint = muted;
    faint.setAlpha(50);
    setBackground(palette().brush(QPalette::Base));
    for (QCPAxis *axis : {xAxis, yAxis, yAxis2}) {
        axis->setBasePen(muted);
        axis->setTickPen(muted);
        axis->setSubTickPen(muted);
        axis->setTickLabelColor(text);
        axis->setLabelColor(text);
        axis->setTickLabelFont(font());
        axis->setLabelFont(font());
        axis->grid()->setPen(faint);
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    legend->setTextColor(text);
    legend->setFont(font());
}

void ThemedPlot::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
    QCustomPlot::changeEvent(event);
}

/// The menu also lists the legend's entries, so that the keyboard can hide and show them.
void ThemedPlot::contextMenuEvent(QContextMenuEvent *event)
{
    auto *menu = withNames(new QMenu(this), "chartMenu", "Chart");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addActions(actions());
    menu->addAction("Reset Zoom\t0", this, &ThemedPlot::resetZoom)->setEnabled(m_zoomed);
    menu->addSeparator();
    for (int index = 0; index < legend->itemCount(); ++index) {
        auto *entry = qobject_cast<QCPPlottableLegendItem *>(legend->item(index));
        if (!entry)
            continue;
        const QString name = fullNameOf(*entry);
        QAction *action =
            menu->addAction(QString(name).replace('&', "&&"), this, [this, name] { toggle(name); });
        action->setCheckable(true);
        action->setChecked(!isSwitchedOff(name));
    }
    menu->popup(event->globalPos());
}

void ThemedPlot::paintEvent(QPaintEvent *event)
{
    QCustomPlot::paintEvent(event);
    if (!hasFocus() || !window()->testAttribute(Qt::WA_KeyboardFocusChange))
        return;
    QPainter painter(this);
    painter.setPen(QPen(palette().highlight(), 2));
    painter.drawRect(rect().adjusted(1, 1, -1, -1));
}

void ThemedPlot::keyPressEvent(QKeyEvent *event)
{
    const int key = event->key();
    if (key == Qt::Key_0)
        return resetZoom();
    if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
        for (QCPAxis *axis : {xAxis, yAxis})
            axis->scaleRange(key == Qt::Key_Minus ? 1.25 : 0.8);
    } else if (key >= Qt::Key_Left && key <= Qt::Key_Down &&
               event->modifiers().testFlag(Qt::ShiftModifier)) {
        pan(key == Qt::Key_Left || key == Qt::Key_Right ? *xAxis : *yAxis,
            key == Qt::Key_Right || key == Qt::Key_Up ? 0.1 : -0.1);
    } else {
        return QCustomPlot::keyPressEvent(event);
    }
    m_zoomed = xAxis->visible();
    replot(rpQueuedReplot);
}

void ThemedPlot::mouseMoveEvent(QMouseEvent *event)
{
    const QCPRange before = xAxis->range();
    QCustomPlot::mouseMoveEvent(event);
    m_zoomed = m_zoomed || xAxis->range() != before;
    const bool hovering = event->buttons() == Qt::NoButton && xAxis->visible();
    QString text;
    if (auto *entry = itemOfLegendAt(*legend, event->position()))
        text = "<p>" + fullNameOf(*entry).toHtmlEscaped();
    else if (hovering)
        text = hoverText(event->position());
    QToolTip::showText(event->globalPosition().toPoint(), text, this);
}

void ThemedPlot::mouseDoubleClickEvent(QMouseEvent * /*event*/)
{
    resetZoom();
}

void ThemedPlot::wheelEvent(QWheelEvent *event)
{
    m_zoomed = xAxis->visible();
    QCustomPlot::wheelEvent(event);
}

} // namespace kwb
