#include "gui/watch/LaunchTimeline.h"

#include "common/model/Text.h"
#include "gui/window/Theme.h"

namespace kwb {
namespace {

/// A position on the time axis, which counts milliseconds.
double axisTime(std::int64_t nanoseconds)
{
    return double(nanoseconds) / 1e6;
}

/// Draws the lanes, a column of pixels at a time. Where several kernels fall into one column, they
/// share its height by their times, so that no launch hides another.
class LaneBars : public QCPAbstractItem
{
public:
    LaneBars(QCustomPlot *plot, const LaunchSpans &spans, std::optional<int> highlighted)
        : QCPAbstractItem(plot), m_spans(spans), m_highlighted(highlighted)
    {}

    double selectTest(const QPointF &, bool, QVariant *) const override { return -1; }

protected:
    void draw(QCPPainter *painter) override
    {
        const QRect area = mParentPlot->axisRect()->rect();
        std::array<QColor, faded + 1> colors;
        for (int color = 0; color < faded; ++color)
            colors[color] = seriesColor(color, mParentPlot->palette());
        colors[faded] = mutedColor(mParentPlot->palette());
        colors[faded].setAlpha(60);

        painter->setAntialiasing(false);
        const double height =
            std::min(0.7 * area.height() / mParentPlot->yAxis->range().size(), 48.0);
        for (int lane = 0; lane < std::ssize(m_spans.lanes()); ++lane) {
            const double top = mParentPlot->yAxis->coordToPixel(lane) - height / 2;
            double x = area.left();
            for (const Column &column : columnsOf(lane, area))
                drawColumn(*painter, column, {x++, top, 1, height}, colors);
        }
    }

private:
    static constexpr int faded = seriesColorCount;
    /// The time that the kernels of each colour ran.
    using Column = std::array<double, faded + 1>;

    std::vector<Column> columnsOf(int lane, const QRect &area) const
    {
        std::vector<Column> columns(std::max(area.width(), 0));
        const QCPRange range = mParentPlot->xAxis->range();
        const double width = area.width();
        const double scale = width / range.size();
        for (const auto &[track, spans] : m_spans.tracks()) {
            if (track.lane != lane)
                continue;
            const bool isFaded = m_highlighted && m_highlighted != track.kernel;
            const int color = isFaded ? faded : track.kernel % seriesColorCount;
            for (const LaunchSpans::Span &span : spans) {
                const double left = std::floor((axisTime(span.start) - range.lower) * scale);
                const double right =
                    std::max(std::floor((axisTime(span.end) - range.lower) * scale), left + 1);
                const auto end = static_cast<int>(std::clamp(right, 0.0, width));
                for (auto x = static_cast<int>(std::clamp(left, 0.0, width)); x < end; ++x)
                    columns[x][color] += double(span.busy + 1) / (right - left);
            }
        }
        return columns;
    }

    static void drawColumn(QPainter &painter, Column column, QRectF place,
                           const std::array<QColor, faded + 1> &colors)
    {
        // The smallest share keeps a short kernel visible beside a long one.
        constexpr double smallestShare = 0.1;
        const auto sum = [&] { return std::accumulate(column.begin(), column.end(), 0.0); };
        const double least = smallestShare * sum();
        for (double &time : column)
            time = time > 0 ? std::max(time, least) : 0;
        const double scale = least > 0 ? place.height() / sum() : 0;
        for (std::size_t color = 0; color < column.size(); ++color) {
            place.setHeight(column[color] * scale);
            if (column[color] > 0)
                painter.fillRect(place, colors[color]);
            place.moveTop(place.bottom());
        }
    }

    const LaunchSpans &m_spans;
    std::optional<int> m_highlighted;
};

} // namespace

LaunchTimeline::LaunchTimeline() : ThemedPlot("timeline")
{
    setAccessibleName("Timeline of launches");
    // Late in a program, neighbouring ticks may differ only in their microseconds.
    setScale(xAxis, false, [](double milliseconds) {
        return milliseconds < 1000 ? timeLabel(milliseconds)
                                   : QString::number(milliseconds / 1000, 'g', 11) + " s";
    });
    xAxis->setLabel("Time since the program started");
    yAxis->setRangeReversed(true);
    // Zooming and panning move only the time axis.
    connect(yAxis, qOverload<const QCPRange &>(&QCPAxis::rangeChanged), this,
            [this] { yAxis->setRange(allLanes()); });
    refresh();
}

void LaunchTimeline::reset()
{
    m_spans = {};
    m_kernelNames.clear();
    m_highlighted.reset();
    resetZoom();
}

void LaunchTimeline::readNew(LaunchLog &log, const WatchReport &report)
{
    m_spans.readNew(log, report);
    while (m_kernelNames.size() < report.kernels.size())
        m_kernelNames.push_back(shortKernelName(report.kernels[m_kernelNames.size()].name));
}

void LaunchTimeline::highlight(std::optional<int> kernel)
{
    m_highlighted = kernel;
    refresh();
}

QCPRange LaunchTimeline::allLanes() const
{
    return {-0.5, std::max(double(m_spans.lanes().size()), 1.0) - 0.5};
}

QString LaunchTimeline::laneName(int index) const
{
    if (index == LaunchSpans::maxLanes - 1 && m_spans.hasSharedLane())
        return "All others";
    const LaunchSpans::Lane &lane = m_spans.lanes()[index];
    const QString queue =
        QString(lane.api == Api::Cuda ? "CUDA stream %1" : "OpenCL queue %1").arg(lane.queue);
    const bool isOneProcess = std::ranges::all_of(
        m_spans.lanes(), [&](const auto &other) { return other.processId == lane.processId; });
    return isOneProcess ? queue : QString("Process %1, %2").arg(lane.processId).arg(queue);
}

QString LaunchTimeline::populate()
{
    if (m_spans.lanes().empty())
        return "Each launch appears here when it has ended.";
    // If the lanes are thinner than a line of text, only some have a label. Tooltips name them all.
    const auto lanes = static_cast<int>(m_spans.lanes().size());
    const int step = 1 + lanes * fontMetrics().height() / std::max(height() - 60, 1);
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int lane = 0; lane < lanes; lane += step)
        ticker->addTick(lane, laneName(lane));
    yAxis->setTicker(ticker);
    yAxis->setRange(allLanes());
    new LaneBars(this, m_spans, m_highlighted);
    return {};
}

void LaunchTimeline::fitAxes()
{
    const double start = axisTime(m_spans.whole().start);
    const double end = axisTime(m_spans.whole().end);
    const double margin = std::max((end - start) / 100, 1e-3);
    xAxis->setRange(start - margin, end + margin);
}

std::optional<std::pair<int, LaunchSpans::Span>>
LaunchTimeline::spanAt(const QPointF &position) const
{
    constexpr double reachInPixels = 3;
    const double time = xAxis->pixelToCoord(position.x());
    const auto lane = std::lround(yAxis->pixelToCoord(position.y()));
    double nearest = xAxis->pixelToCoord(position.x() + reachInPixels) - time;
    std::optional<std::pair<int, LaunchSpans::Span>> found;
    for (const auto &[track, spans] : m_spans.tracks()) {
        if (track.lane != lane)
            continue;
        for (const LaunchSpans::Span &span : spans) {
            const double distance =
                std::max({axisTime(span.start) - time, time - axisTime(span.end), 0.0});
            if (distance < nearest) {
                nearest = distance;
                found = {track.kernel, span};
            }
        }
    }
    return found;
}

std::optional<int> LaunchTimeline::kernelAt(const QPointF &position) const
{
    const auto found = spanAt(position);
    return found ? std::optional(found->first) : std::nullopt;
}

QString LaunchTimeline::hoverText(const QPointF &position) const
{
    const auto found = spanAt(position);
    if (!found)
        return {};
    const auto &[kernel, span] = *found;
    const std::string busy = timeText(std::chrono::nanoseconds(span.busy));
    const std::string times =
        span.launches == 1 ? busy : digitGrouped(span.launches) + " launches, " + busy + " in all";
    return QString("<b>%1</b><br>%2, from %3<br>%4")
        .arg(html(m_kernelNames[kernel]), qt(times), timeLabel(axisTime(span.start)),
             laneName(qRound(yAxis->pixelToCoord(position.y()))));
}

} // namespace kwb
