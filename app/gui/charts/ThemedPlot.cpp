#include "gui/charts/ThemedPlot.h"

#include "control/results/ChartKind.h"
#include "control/results/OutputFile.h"
#include "control/scenario/TextFile.h"
#include "gui/window/Dialogs.h"
#include "gui/window/Theme.h"

#include <QTemporaryDir>
#include <QToolTip>

namespace kwb {
namespace {

/// A logarithmic ticker that puts ticks at 1, 2 and 5 on an axis that spans only a decade or two.
/// QCustomPlot would take equal steps there, and their labels would overlap at the high end.
class DecadeTicker : public QCPAxisTickerLog
{
protected:
    QVector<double> createTickVector(double step, const QCPRange &range) override
    {
        const double ratio = range.upper / range.lower;
        m_spansFewDecades = ratio > 4 && ratio < 100;
        if (!m_spansFewDecades)
            return QCPAxisTickerLog::createTickVector(step, range);
        QVector<double> ticks;
        const double first = std::pow(10, std::floor(std::log10(range.lower)));
        for (const double factor : {1, 2, 5, 10, 20, 50, 100, 200, 500, 1000})
            ticks << first * factor;
        return ticks;
    }

    int getSubTickCount(double step) override
    {
        return m_spansFewDecades ? 0 : QCPAxisTickerLog::getSubTickCount(step);
    }

private:
    bool m_spansFewDecades = false;
};

/// A ticker that places ticks as `Base` does, and labels them with a TickFormat function.
template <class Base>
class FormattedTicker : public Base
{
public:
    explicit FormattedTicker(ThemedPlot::TickFormat format) : m_format(std::move(format)) {}

protected:
    QString getTickLabel(double tick, const QLocale &, QChar, int) override
    {
        return m_format(tick);
    }

private:
    ThemedPlot::TickFormat m_format;
};

/// The position of `value` along the axis, from 0 at the low end to 1 at the high end.
double fractionAlong(const QCPAxis &axis, double value)
{
    const QCPRange range = axis.range();
    return axis.scaleType() == QCPAxis::stLogarithmic
               ? std::log(value / range.lower) / std::log(range.upper / range.lower)
               : (value - range.lower) / range.size();
}

/// The corner in which the legend would hide the fewest points.
Qt::Alignment emptiestCorner(const QCustomPlot &plot)
{
    // The plot has no size before its first layout, so a typical size is assumed.
    const QSizeF plotSize = QSizeF(plot.axisRect()->size()).expandedTo({400, 200});
    const QSizeF size = plot.legend->minimumOuterSizeHint() + QSize(25, 25);
    const double width = size.width() / plotSize.width();
    const double height = size.height() / plotSize.height();
    const auto pointsUnder = [&](Qt::Alignment corner) {
        std::ptrdiff_t count = 0;
        for (int i = 0; i < plot.graphCount(); ++i)
            count += std::ranges::count_if(*plot.graph(i)->data(), [&](const QCPGraphData &at) {
                const double x = fractionAlong(*plot.xAxis, at.key);
                const double y = fractionAlong(*plot.graph(i)->valueAxis(), at.value);
                return (corner.testFlag(Qt::AlignLeft) ? x : 1 - x) < width &&
                       (corner.testFlag(Qt::AlignBottom) ? y : 1 - y) < height;
            });
        return count;
    };
    return std::ranges::min({Qt::AlignBottom | Qt::AlignRight, Qt::AlignTop | Qt::AlignRight,
                             Qt::AlignTop | Qt::AlignLeft, Qt::AlignBottom | Qt::AlignLeft},
                            {}, pointsUnder);
}

} // namespace

ThemedPlot::ThemedPlot(const QString &name)
{
    withNames(this, name, name);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(200, 130);
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    setAutoAddPlottableToLegend(false);
    axisRect()->setMinimumMargins({10, 14, 22, 10});

    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction("Save Chart…", this, &ThemedPlot::askToSave)->setObjectName(name + "Save");
    connect(this, &QCustomPlot::legendClick, this, [this](auto *, QCPAbstractLegendItem *item) {
        auto *entry = qobject_cast<QCPPlottableLegendItem *>(item);
        if (!entry)
            return;
        const QString label = entry->plottable()->name();
        if (!m_hiddenNames.remove(label))
            m_hiddenNames.insert(label);
        QTimer::singleShot(0, this, &ThemedPlot::refresh);
    });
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

void ThemedPlot::save(const std::filesystem::path &file)
{
    constexpr QSize size(900, 560);
    const bool pdf = isPdfChart(file);
    refresh();
    if (!m_emptyMessage.isEmpty())
        throw InputError("{}", m_emptyMessage.toStdString());
    const QTemporaryDir folder;
    const QString temporaryFile = folder.filePath("chart");

    m_saving = true;
    setPalette(lightPalette());
    refresh();
    plotLayout()->insertRow(0);
    auto *heading = new QCPTextElement(this, title(), font());
    plotLayout()->addElement(0, 0, heading);
    const bool saved = pdf ? savePdf(temporaryFile, size.width(), size.height(), QCP::epNoCosmetic,
                                     "Kernel Workbench", title())
                           : savePng(temporaryFile, size.width(), size.height(), 2, -1, 192);
    plotLayout()->remove(heading);
    plotLayout()->simplify();
    m_saving = false;
    setPalette({});
    refresh();

    if (!saved)
        throw InputError("the chart could not be written in the folder for temporary files");
    OutputFile::save(file, readBytes(temporaryFile.toStdString(), std::int64_t{1} << 30));
}

void ThemedPlot::refresh()
{
    clearPlottables();
    clearItems();
    applyPalette();
    m_emptyMessage = populate();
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
        axisRect()->insetLayout()->setInsetAlignment(0, emptiestCorner(*this));
    }
    replot(rpQueuedReplot);
}

void ThemedPlot::resetZoom()
{
    m_zoomed = false;
    refresh();
}

QString ThemedPlot::countLabel(double value)
{
    if (value < 0 || (value < 1000 && value != std::round(value)))
        return {};
    int power = 0;
    for (; value >= 1000 && power < 6; ++power)
        value /= 1000;
    return QString::number(value, 'g', 6) + std::array{"", "k", "M", "G", "T", "P", "E"}[power];
}

QString ThemedPlot::timeLabel(double milliseconds)
{
    if (milliseconds <= 0)
        return milliseconds == 0 ? "0" : "";
    if (milliseconds >= 1000)
        return QString::number(milliseconds / 1000, 'g', 6) + " s";
    return milliseconds >= 1 ? QString::number(milliseconds, 'g', 6) + " ms"
                             : QString::number(milliseconds * 1000, 'g', 6) + " µs";
}

void ThemedPlot::setScale(QCPAxis *axis, bool logarithmic, TickFormat format)
{
    axis->setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (logarithmic) {
        auto ticker = QSharedPointer<FormattedTicker<DecadeTicker>>::create(std::move(format));
        ticker->setTickCount(8);
        axis->setTicker(ticker);
    } else {
        axis->setTicker(QSharedPointer<FormattedTicker<QCPAxisTicker>>::create(std::move(format)));
    }
    axis->setSubTicks(logarithmic);
}

void ThemedPlot::addHorizontalLine(double value, const QString &label, const QColor &color)
{
    auto *line = new QCPItemLine(this);
    line->setPen(QPen(color, 1.2, Qt::DashLine));
    QCPItemText *text = addText(label, color);
    text->setPositionAlignment(Qt::AlignLeft | Qt::AlignBottom);
    text->setBrush(legend->brush());
    for (const auto &[position, x] : {std::pair(line->start, 0.0), std::pair(line->end, 1.0),
                                      std::pair(text->position, 0.015)}) {
        position->setTypeX(QCPItemPosition::ptAxisRectRatio);
        position->setCoords(x, value);
    }
}

QCPGraph *ThemedPlot::addPoints(const QList<QPointF> &points, const QCPScatterStyle &style,
                                const QPen &line)
{
    QList<QCPGraphData> values;
    for (const QPointF &point : points)
        values.append({point.x(), point.y()});
    QCPGraph *graph = addGraph();
    graph->data()->set(values);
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
        axis->setLabelColor(muted);
        axis->setTickLabelFont(font());
        axis->setLabelFont(font());
        axis->grid()->setPen(faint);
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    QColor translucent = palette().color(QPalette::Base);
    translucent.setAlpha(215);
    legend->setBrush(translucent);
    legend->setBorderPen(faint);
    legend->setTextColor(text);
    legend->setFont(font());
    legend->setRowSpacing(-3);
}

void ThemedPlot::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
    QCustomPlot::changeEvent(event);
}

void ThemedPlot::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_0)
        return resetZoom();
    if (event->key() != Qt::Key_Plus && event->key() != Qt::Key_Minus)
        return QCustomPlot::keyPressEvent(event);
    m_zoomed = true;
    for (QCPAxis *axis : {xAxis, yAxis})
        axis->scaleRange(event->key() == Qt::Key_Plus ? 0.8 : 1.25);
    replot(rpQueuedReplot);
}

void ThemedPlot::mouseMoveEvent(QMouseEvent *event)
{
    const QCPRange before = xAxis->range();
    QCustomPlot::mouseMoveEvent(event);
    m_zoomed = m_zoomed || xAxis->range() != before;
    const bool hovering = event->buttons() == Qt::NoButton && xAxis->visible();
    QToolTip::showText(event->globalPosition().toPoint(),
                       hovering ? hoverText(event->position()) : "", this);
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
