// How the points of a run's chart are selected and described, by mouse and by keyboard.

#include "common/model/Text.h"
#include "control/results/Summary.h"
#include "gui/charts/RunChart.h"
#include "gui/window/Theme.h"

namespace kwb {

QPointF RunChart::pixelOf(const Mark &mark) const
{
    return mark.offScaleRow
               ? offScale().pixelOf(*mark.offScaleRow, mark.at.x())
               : QPointF(xAxis->coordToPixel(mark.at.x()), yAxis->coordToPixel(mark.at.y()));
}

const RunChart::Mark *RunChart::selectedMark() const
{
    const auto found = std::ranges::find(m_marks, m_runList.selection(), &Mark::ref);
    return found != m_marks.end() ? &*found : nullptr;
}

void RunChart::showSelection()
{
    const std::optional<PointRef> &ref = m_runList.selection();
    setAccessibleDescription(ref ? descriptionOf(*ref) : "");
    if (followsSelection())
        scheduleRefresh();
    else if (!m_refreshTimer.isActive())
        update();
}

QPainterPath RunChart::outlineOf(const Mark &mark) const
{
    constexpr double radius = 9.5;
    QPainterPath ring;
    const QPointF centre = pixelOf(mark);
    if (axisRect()->rect().contains(centre.toPoint()) || offScale().contains(centre))
        ring.addEllipse(centre, radius, radius);
    return ring;
}

QPainterPath RunChart::boxAround(const QPointF &centre, const QSizeF &size) const
{
    const QPointF half(size.width() / 2, size.height() / 2);
    const QRectF box(pixelOf({.at = centre - half}), pixelOf({.at = centre + half}));
    QPainterPath path;
    path.addRect(box.normalized() & axisRect()->rect());
    return path;
}

/// The selection is painted over the finished chart, so moving it is cheap, and it is never saved.
void RunChart::paintEvent(QPaintEvent *event)
{
    ThemedPlot::paintEvent(event);
    if (const Mark *mark = selectedMark()) {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.strokePath(outlineOf(*mark), QPen(palette().text(), 1.5));
    }
}

std::optional<PointRef> RunChart::pointAt(const QPointF &position) const
{
    std::optional<PointRef> nearest;
    double distance = 16;
    for (const Mark &mark : m_marks) {
        if (std::abs(xAxis->coordToPixel(mark.at.x()) - position.x()) >= distance)
            continue;
        if (const double each = QLineF(pixelOf(mark), position).length(); each < distance) {
            distance = each;
            nearest = mark.ref;
        }
    }
    return nearest;
}

/// The first line of the text gives the size n and the status.
QString RunChart::descriptionOf(PointRef ref) const
{
    const Point &point = m_runList.point(ref);
    std::string text = m_runList.shownRun()->series[ref.series].label();
    if (const auto &timing = point.timing) {
        text += '\n' + timeText(timing->kernel);
        if (timing->noisePercent)
            text += QString(" ± %1%").arg(*timing->noisePercent, 0, 'f', 1).toStdString();
        text += " in " + countText(timing->chunks, "chunk");
        text += "\nnot counted: " + overheadText(*timing);
    }
    for (const NamedResult &result : point.results)
        text += '\n' + result.name + " = " + (result.value ? digitGrouped(*result.value) : "none");
    return QString("n = %1  %2\n%3")
        .arg(qt(digitGrouped(point.n)), statusText(point.status), qt(text));
}

QString RunChart::hoverText(const QPointF &position) const
{
    const std::optional<PointRef> ref = pointAt(position);
    if (!ref)
        return {};
    const QString text = descriptionOf(*ref).toHtmlEscaped();
    return "<p style='white-space:pre'><b>" + text.section('\n', 0, 0) + "</b><br>" +
           text.section('\n', 1).replace('\n', "<br>");
}

/// Left, Right, Home and End move along the series. Up and Down go to the nearest n of the previous
/// and the next series. Returns null if there is no point in that direction.
const RunChart::Mark *RunChart::neighbour(const Mark &from, int key) const
{
    const bool changesSeries = key == Qt::Key_Up || key == Qt::Key_Down;
    const int direction = key == Qt::Key_Left || key == Qt::Key_Home || key == Qt::Key_Up ? -1 : 1;
    const auto orderOf = [&](const Mark &mark) {
        return std::pair(direction * m_runList.point(mark.ref).n, direction * mark.ref.index);
    };
    const auto distanceTo = [&](const Mark &mark) {
        const std::int64_t along = std::abs(orderOf(mark).first - orderOf(from).first);
        return std::tuple(std::abs(mark.ref.series - from.ref.series),
                          key == Qt::Key_Home || key == Qt::Key_End ? -along : along,
                          orderOf(mark).second);
    };
    const Mark *best = nullptr;
    for (const Mark &mark : m_marks) {
        const int seriesAhead = direction * (mark.ref.series - from.ref.series);
        const bool isAhead =
            changesSeries ? seriesAhead > 0 : seriesAhead == 0 && orderOf(mark) > orderOf(from);
        if (isAhead && (!best || distanceTo(mark) < distanceTo(*best)))
            best = &mark;
    }
    return best;
}

void RunChart::keyPressEvent(QKeyEvent *event)
{
    // These keys are Home, End and the four arrows.
    if (event->key() < Qt::Key_Home || event->key() > Qt::Key_Down ||
        event->modifiers().testFlag(Qt::ShiftModifier) || m_marks.empty())
        return ThemedPlot::keyPressEvent(event);
    const Mark *selected = selectedMark();
    if (const Mark *next = selected ? neighbour(*selected, event->key()) : m_marks.data())
        m_runList.select(next->ref);
}

} // namespace kwb
