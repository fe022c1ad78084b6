#include "gui/charts/ChartLayout.h"

#include <algorithm>
#include <numeric>

namespace kwb {
namespace {

/// The width of each column, if entries of the given widths fill `columns` columns row by row.
QList<int> columnWidths(const QList<int> &entryWidths, int columns)
{
    QList<int> widths(columns, 0);
    for (int entry = 0; entry < entryWidths.size(); ++entry)
        widths[entry % columns] = std::max(widths[entry % columns], entryWidths[entry]);
    return widths;
}

int sumOf(const QList<int> &values)
{
    return std::accumulate(values.begin(), values.end(), 0);
}

/// Pixels that a label should keep clear of: a sample of the data, and of the lines between them.
QList<QPointF> inkOf(QCustomPlot &plot)
{
    constexpr int samplesPerCurve = 100;
    QList<QPointF> ink;
    for (int index = 0; index < plot.plottableCount(); ++index) {
        QCPAbstractPlottable *plottable = plot.plottable(index);
        const QCPPlottableInterface1D *data = plottable->interface1D();
        if (!data || !plottable->visible() || data->dataCount() == 0 ||
            qobject_cast<QCPErrorBars *>(plottable))
            continue;
        const auto *graph = qobject_cast<QCPGraph *>(plottable);
        const bool isLine = graph && graph->lineStyle() != QCPGraph::lsNone;
        const int count = data->dataCount();
        const int between = isLine ? std::max(1, samplesPerCurve / count) : 1;
        for (int i = 0; i < count; i += 1 + count / samplesPerCurve) {
            const QLineF segment(data->dataPixelPosition(i),
                                 data->dataPixelPosition(std::min(i + 1, count - 1)));
            for (int step = 0; step < (i + 1 < count ? between : 1); ++step)
                ink << segment.pointAt(static_cast<double>(step) / between);
        }
    }
    ink.removeIf([](const QPointF &at) { return !std::isfinite(at.x() + at.y()); });
    return ink;
}

/// The places that a label of `size` may take, the preferred ones first.
QList<QRectF> placesFor(const QCustomPlot &plot, const QPointF &anchor, const QSizeF &size)
{
    constexpr int steps = 10;
    constexpr double gap = 6;
    const QRectF axes = plot.axisRect()->rect();
    const double x = plot.xAxis->coordToPixel(anchor.x());
    const double y = plot.yAxis->coordToPixel(anchor.y());
    QList<double> lefts = {x - gap - size.width(), x + gap};
    QList<double> tops = {y - size.height(), y + 1};
    const auto spread = [](double first, double last) {
        QList<double> values;
        for (int step = 0; step <= steps; ++step)
            values << std::lerp(first, last, static_cast<double>(step) / steps);
        return values;
    };
    if (std::isnan(anchor.x()))
        lefts = spread(axes.left() + gap, axes.right() - gap - size.width());
    if (std::isnan(anchor.y()))
        tops = spread(axes.bottom() - gap - size.height(), axes.top());
    QList<QRectF> places;
    for (const double top : std::as_const(tops)) {
        for (const double left : std::as_const(lefts))
            places << QRectF({left, top}, size);
    }
    return places;
}

} // namespace

QString fullNameOf(QCPPlottableLegendItem &entry)
{
    return entry.objectName().isEmpty() ? entry.plottable()->name() : entry.objectName();
}

int arrangeLegend(QCPLegend &legend, const QRect &area)
{
    const int count = legend.itemCount();
    const QFontMetrics metrics(legend.font());
    const int besideName =
        legend.iconSize().width() + legend.iconTextPadding() + legend.columnSpacing() + 4;
    QList<QCPPlottableLegendItem *> entries;
    QList<int> widths;
    for (int index = 0; index < count; ++index) {
        if (auto *entry = qobject_cast<QCPPlottableLegendItem *>(legend.item(index))) {
            entry->setObjectName(fullNameOf(*entry));
            entries << entry;
            widths << besideName + metrics.horizontalAdvance(entry->objectName());
        }
    }
    if (entries.isEmpty())
        return 0;

    const auto total = static_cast<int>(entries.size());
    const int maxRows = std::max(1, area.height() / 3 / metrics.height());
    int columns = total;
    int rows = 1;
    while (rows < maxRows && columns > 1 && sumOf(columnWidths(widths, columns)) > area.width()) {
        ++rows;
        columns = (total + rows - 1) / rows;
    }
    // If the columns are still too wide, the widest of them are narrowed.
    QList<int> room = columnWidths(widths, columns);
    for (int limit = std::ranges::max(room); sumOf(room) > area.width() && limit > besideName;) {
        limit -= 4;
        for (int &width : room)
            width = std::min(width, limit);
    }
    for (int index = 0; index < total; ++index) {
        const QString name = entries[index]->objectName();
        const int available = room[index % columns];
        entries[index]->plottable()->setName(
            widths[index] <= available
                ? name
                : metrics.elidedText(name, Qt::ElideMiddle, available - besideName));
    }

    legend.setWrap(columns);
    legend.setFillOrder(QCPLayoutGrid::foColumnsFirst, true);
    const QSize size = legend.minimumOuterSizeHint();
    legend.setOuterRect(
        {{area.center().x() - size.width() / 2, area.bottom() + 1 - size.height()}, size});
    for (const auto phase : {QCPLegend::upPreparation, QCPLegend::upMargins, QCPLegend::upLayout})
        legend.update(phase);
    return size.height();
}

void placeLabels(QCustomPlot &plot, std::span<const ChartLabel> labels)
{
    if (labels.empty())
        return;
    constexpr QMarginsF markerRadius(5, 5, 5, 5);
    const QList<QPointF> ink = inkOf(plot);
    const QRectF axes = plot.axisRect()->rect();
    QList<QRectF> taken;
    const auto isBlocked = [&](const QRectF &place) {
        return !axes.contains(place) || std::ranges::any_of(taken, [&](const QRectF &other) {
            return other.intersects(place);
        });
    };
    for (const auto &[text, anchor] : labels) {
        const QSizeF size = QFontMetricsF(text->font()).size(0, text->text()) + QSizeF(4, 4);
        QList<QRectF> places = placesFor(plot, anchor, size);
        places.removeIf(isBlocked);
        text->setVisible(!places.isEmpty());
        if (places.isEmpty())
            continue;
        taken << std::ranges::min(places, {}, [&](const QRectF &place) {
            const QRectF around = place + markerRadius;
            return std::ranges::count_if(ink,
                                         [&](const QPointF &at) { return around.contains(at); });
        });
        text->position->setType(QCPItemPosition::ptAbsolute);
        text->position->setCoords(taken.last().center());
    }
}

} // namespace kwb
