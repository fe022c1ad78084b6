#include "gui/buffers/BufferPlots.h"

#include "common/model/Text.h"
#include "gui/buffers/FlawMarks.h"
#include "gui/charts/SeriesStyle.h"
#include "gui/window/Theme.h"

#include <bit>

namespace kwb {
namespace {

constexpr std::int64_t maxCurveColumns = 1024;
constexpr int maxHistogramBins = 128;

QString valueLabel(double value)
{
    return QString::number(value, 'g', 7);
}

/// The range with some room at each end, even if it is a single value.
ValueRange widened(const ValueRange &range, double share)
{
    const double size = std::max(range.high - range.low, std::abs(range.low) * 1e-9);
    const double room =
        range.low < range.high ? size * share : std::max(std::abs(range.low) / 10, 1.0);
    return {range.low - room, range.high + room};
}

} // namespace

BufferPlot::BufferPlot(ShownBuffer &buffer, ViewKind kind, const QString &name,
                       const QString &accessibleName)
    : ThemedPlot(name, accessibleName), m_buffer(buffer), m_kind(kind)
{
    setInteractions({});
    new ViewNavigator(*this, *this, buffer);
    connect(&buffer, &ShownBuffer::zoomChanged, this, &BufferPlot::follow);
    connect(&buffer, &ShownBuffer::changed, this, [this] {
        forget();
        follow();
    });
}

void BufferPlot::showEvent(QShowEvent *event)
{
    ThemedPlot::showEvent(event);
    follow();
}

void BufferPlot::follow()
{
    if (!isVisible())
        return;
    if (m_buffer.kind() == m_kind && whyEmpty().isEmpty())
        request();
    refresh();
}

QString BufferPlot::whyEmpty() const
{
    if (!m_buffer.isReady())
        return "No values to draw.";
    // QCustomPlot refuses larger ranges.
    const ValueRange range =
        m_buffer.rangeOf(m_buffer.chosenLanes(maxLanes)).value_or(ValueRange());
    return std::max(-range.low, range.high) > 1e240
               ? "The values are too large for an axis.\nThe heat map and the table show them."
               : "";
}

ValueRange BufferPlot::inView() const
{
    const auto [centre, factor] = m_buffer.zoom();
    return {whole().at(centre.x() - 0.5 / factor), whole().at(centre.x() + 0.5 / factor)};
}

QPointF BufferPlot::shareAt(const QPointF &position) const
{
    const auto [centre, factor] = m_buffer.zoom();
    const double along = (position.x() - axisRect()->left()) / std::max(axisRect()->width(), 1);
    return {centre.x() + (along - 0.5) / factor, 0.5};
}

CurvePlot::CurvePlot(ShownBuffer &buffer, const QString &name, const QString &accessibleName)
    : BufferPlot(buffer, ViewKind::Curve, name, accessibleName)
{
    xAxis->setLabel("index");
    setScale(xAxis, false, [](double index) {
        return index >= 0 && index == std::round(index)
                   ? qt(digitGrouped(static_cast<std::int64_t>(index)))
                   : "";
    });
    xAxis->ticker()->setTickCount(3);
    setScale(yAxis, false, valueLabel);
    connect(&buffer, &ShownBuffer::selectionChanged, this, [this] {
        if (isVisible())
            refresh();
    });
}

ValueRange CurvePlot::whole() const
{
    return {-0.5, static_cast<double>(m_buffer.facts().count) - 0.5};
}

void CurvePlot::request()
{
    const std::int64_t first = std::max<std::int64_t>(0, std::llround(inView().low) - 1);
    const std::int64_t end =
        std::min<std::int64_t>(m_buffer.facts().count, std::llround(inView().high) + 2);
    const auto step = static_cast<std::int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(ceilDiv(end - first, maxCurveColumns))));
    const CurveQuery query{first / step * step, step,
                           static_cast<int>(ceilDiv(end, step) - first / step),
                           m_buffer.chosenLanes(maxLanes)};
    if (std::exchange(m_wanted, query) == query)
        return;
    m_buffer.ask<CurveAnswer>(this, query, [this, query](const CurveAnswer &curve) {
        m_query = query;
        m_answer = curve;
        refresh();
    });
}

double CurvePlot::keyOf(int column) const
{
    const std::int64_t first = m_query.first + column * m_query.step;
    return static_cast<double>(first + std::min(first + m_query.step, m_buffer.facts().count) - 1) /
           2;
}

QString CurvePlot::populate()
{
    if (!whyEmpty().isEmpty() || m_query.columns == 0)
        return whyEmpty().isEmpty() ? "Reading…" : whyEmpty();
    for (std::size_t position = 0; position < m_query.lanes.size(); ++position)
        drawLane(position);
    drawFlaws();
    if (m_buffer.selected()) {
        auto *line = new QCPItemStraightLine(this);
        line->setPen(QPen(palette().color(QPalette::Text), 1, Qt::DashLine));
        line->point2->setTypeY(QCPItemPosition::ptAxisRectRatio);
        line->point1->setTypeY(QCPItemPosition::ptAxisRectRatio);
        line->point1->setCoords(static_cast<double>(*m_buffer.selected()), 0);
        line->point2->setCoords(static_cast<double>(*m_buffer.selected()), 1);
    }
    return {};
}

void CurvePlot::drawLane(std::size_t position)
{
    const SeriesStyle style = SeriesStyle::of(static_cast<int>(position), palette());
    const bool showsElements = m_query.step == 1;
    QList<double> keys;
    QList<double> values;
    for (int column = 0; column < m_query.columns; ++column) {
        // A place without a finite value leaves a gap.
        const ValueRange range =
            m_answer.ranges.at(position).at(column).value_or(ValueRange{qQNaN(), qQNaN()});
        keys << keyOf(column) << keyOf(column);
        values << range.low << range.high;
    }
    QCPGraph *graph = addGraph();
    graph->setData(keys, values, true);
    graph->setAntialiased(showsElements);
    graph->setPen(QPen(style.pen.color(), 0));
    if (showsElements) {
        QCPScatterStyle marker = style.marker;
        marker.setSize(m_query.columns > 100 ? 2 : 6);
        graph->setScatterStyle(marker);
    }
    if (m_query.lanes.size() > 1)
        listInLegend(graph, qt(m_buffer.lanes().at(m_query.lanes[position]).name));
}

void CurvePlot::drawFlaws()
{
    for (const Flaw flaw : allFlaws) {
        if (m_buffer.countOf(flaw) == 0)
            continue;
        // Marks that would cover each other are left out.
        QList<double> keys;
        for (int column = 0; column < m_query.columns; ++column) {
            if ((m_answer.flaws.at(column) & bitOf(flaw)) == 0)
                continue;
            keys << keyOf(column);
            column += m_query.columns / 128;
        }
        offScale().add(flawName(flaw), keys, flawStyle(flaw));
    }
}

void CurvePlot::fitAxes()
{
    std::optional<ValueRange> values;
    for (const auto &lane : m_answer.ranges) {
        for (const std::optional<ValueRange> &column : lane)
            extendRange(values, column);
    }
    const ValueRange range = widened(values.value_or(ValueRange()), 0.06);
    xAxis->setRange(inView().low, inView().high);
    yAxis->setRange(range.low, range.high);
}

std::int64_t CurvePlot::indexAt(const QPointF &position) const
{
    return std::clamp<std::int64_t>(std::llround(whole().at(shareAt(position).x())), 0,
                                    m_buffer.facts().count - 1);
}

void CurvePlot::pointAt(const QPointF &position)
{
    emit m_buffer.pointedAt(indexAt(position));
}

void CurvePlot::clickAt(const QPointF &position)
{
    std::optional<int> nearest;
    double distance = flawMarkSize / 2.0;
    for (int column = 0; column < m_query.columns; ++column) {
        const double away = std::abs(xAxis->coordToPixel(keyOf(column)) - position.x());
        if (m_answer.flaws[column] != 0 && away < distance) {
            nearest = column;
            distance = away;
        }
    }
    if (nearest)
        m_buffer.pickFlaw({m_query.first + *nearest * m_query.step, false, anyFlaw}, false);
    else
        m_buffer.select(indexAt(position));
}

void CurvePlot::moveSelection(const QPoint &direction)
{
    const std::int64_t step =
        std::max<std::int64_t>(1, std::llround((inView().high - inView().low) / 500));
    m_buffer.goTo(m_buffer.selected()
                      ? *m_buffer.selected() + (direction.x() + direction.y()) * step
                      : std::llround(inView().at(0.5)));
}

HistogramPlot::HistogramPlot(ShownBuffer &buffer, const QString &name,
                             const QString &accessibleName)
    : BufferPlot(buffer, ViewKind::Histogram, name, accessibleName)
{
    setScale(xAxis, false, valueLabel);
    xAxis->ticker()->setTickCount(4);
    setScale(yAxis, false, countLabel);
    yAxis->setLabel("count");
}

bool HistogramPlot::holdsIntegers() const
{
    return std::ranges::none_of(m_buffer.chosenLanes(maxLanes), [this](int lane) {
        return isFloating(m_buffer.lanes()[lane].scalar);
    });
}

ValueRange HistogramPlot::whole() const
{
    const ValueRange range =
        m_buffer.rangeOf(m_buffer.chosenLanes(maxLanes)).value_or(ValueRange());
    return widened(holdsIntegers() ? ValueRange{range.low - 0.5, range.high + 0.5} : range, 0.01);
}

void HistogramPlot::request()
{
    HistogramQuery query{inView(), maxHistogramBins, m_buffer.chosenLanes(maxLanes)};
    if (holdsIntegers()) {
        // Each bin takes the same number of integers, or some would look fuller than they are.
        const double low = std::floor(query.range.low) - 0.5;
        const double width = std::ceil((query.range.high - low) / maxHistogramBins);
        query.bins = static_cast<int>(
            std::max(1.0, std::ceil((query.range.high - low) / std::max(width, 1.0))));
        query.range = {low, low + width * query.bins};
    }
    if (std::exchange(m_wanted, query) == query)
        return;
    m_buffer.ask<HistogramAnswer>(this, query, [this, query](const HistogramAnswer &histogram) {
        m_query = query;
        m_answer = histogram;
        m_chosenBin = -1;
        refresh();
    });
}

QString HistogramPlot::populate()
{
    if (!whyEmpty().isEmpty() || m_query.bins == 0)
        return whyEmpty().isEmpty() ? "Reading…" : whyEmpty();
    if (!m_buffer.rangeOf(m_query.lanes))
        return "No value is finite.";
    QString label = "value";
    if (m_query.lanes.size() < m_buffer.lanes().size() && m_query.lanes.size() > 1)
        label = QString("the first %1 values of each element").arg(m_query.lanes.size());
    if (m_answer.elementsRead < m_buffer.facts().count)
        label += qt(", in a sample of " + countText(m_answer.elementsRead, "element"));
    xAxis->setLabel(label);

    for (const bool isChosen : {false, true}) {
        const QColor color = isChosen ? palette().color(QPalette::Text) : seriesColor(0, palette());
        auto *bars = new QCPBars(xAxis, yAxis);
        bars->setWidth(edgeOf(1) - edgeOf(0));
        bars->setPen(QPen(color.darker(130), 0));
        bars->setBrush(color);
        bars->setAntialiased(false);
        for (int bin = 0; bin < m_query.bins; ++bin) {
            if (m_answer.counts.at(bin) > 0 && isChosen == (bin == m_chosenBin))
                bars->addData(edgeOf(bin + 0.5), static_cast<double>(m_answer.counts[bin]));
        }
    }
    return {};
}

void HistogramPlot::fitAxes()
{
    xAxis->setRange(inView().low, inView().high);
    // The axis starts just below 0, so that a bin with a single value is not hidden by it.
    const double top = static_cast<double>(std::ranges::max(m_answer.counts)) * 1.05 + 1;
    yAxis->setRange(-top / 50, top);
}

void HistogramPlot::chooseBin(int bin)
{
    if (m_query.bins == 0)
        return;
    bin = std::clamp(bin, 0, m_query.bins - 1);
    const double inset = holdsIntegers() ? 0.5 : 0;
    const QString low = valueLabel(edgeOf(bin) + inset);
    const QString high = valueLabel(edgeOf(bin + 1) - inset);
    emit m_buffer.described(qt(countText(m_answer.counts.at(bin), "value")) +
                            (low == high ? " of " + low : " from " + low + " to " + high));
    if (std::exchange(m_chosenBin, bin) != bin)
        refresh();
}

void HistogramPlot::pointAt(const QPointF &position)
{
    const double share = m_query.range.shareOf(whole().at(shareAt(position).x()));
    chooseBin(share > 0 ? static_cast<int>(std::min(share, 1.0) * m_query.bins) : 0);
}

void HistogramPlot::clickAt(const QPointF &position)
{
    pointAt(position);
}

void HistogramPlot::moveSelection(const QPoint &direction)
{
    chooseBin(m_chosenBin + direction.x() + direction.y());
}

} // namespace kwb
