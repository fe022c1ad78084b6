#include "gui/charts/OffScaleStrip.h"

#include "gui/window/Theme.h"

namespace kwb {
namespace {

constexpr int laneGap = 2;
constexpr int nameGap = 6;
/// Rows are staggered by this many pixels, and start again at the top after `staggerCount` rows.
constexpr int stagger = 7;
constexpr int staggerCount = 4;

} // namespace

OffScaleStrip::OffScaleStrip(QCustomPlot &plot) : QCPLayerable(&plot, "axes") {}

int OffScaleStrip::add(const QString &lane, const QList<double> &keys,
                       const QCPScatterStyle &marker)
{
    if (!m_lanes.contains(lane)) {
        m_lanes << lane;
        m_rowsPerLane << 0;
    }
    const qsizetype index = m_lanes.indexOf(lane);
    m_rows.push_back({index, m_rowsPerLane[index]++ % staggerCount, keys, marker});
    return static_cast<int>(m_rows.size()) - 1;
}

void OffScaleStrip::clear()
{
    m_lanes.clear();
    m_rowsPerLane.clear();
    m_rows.clear();
}

QList<double> OffScaleStrip::keysIn(const QString &lane) const
{
    QList<double> keys;
    for (const Row &row : m_rows) {
        if (m_lanes[row.lane] == lane)
            keys << row.keys;
    }
    return keys;
}

int OffScaleStrip::heightOf(qsizetype lane) const
{
    return mParentPlot->fontMetrics().height() + 2 +
           stagger * (std::min(m_rowsPerLane[lane], staggerCount) - 1);
}

/// The first lane lies next to the axes, and the others are stacked on it.
QRectF OffScaleStrip::rectOf(qsizetype lane) const
{
    const QRectF axes = mParentPlot->axisRect()->rect();
    double top = axes.top() - nameGap;
    for (qsizetype each = 0; each <= lane; ++each)
        top -= heightOf(each) + laneGap;
    return {axes.left(), top, axes.width(), static_cast<double>(heightOf(lane))};
}

QPointF OffScaleStrip::pixelOf(int row, double key) const
{
    return {mParentPlot->xAxis->coordToPixel(key), rectOf(m_rows[row].lane).top() +
                                                       mParentPlot->fontMetrics().height() / 2.0 +
                                                       1 + stagger * m_rows[row].position};
}

bool OffScaleStrip::contains(const QPointF &pixel) const
{
    return !m_lanes.isEmpty() && rectOf(0).united(rectOf(m_lanes.size() - 1)).contains(pixel);
}

QSize OffScaleStrip::roomNeeded() const
{
    QSize room(0, 0);
    for (qsizetype lane = 0; lane < m_lanes.size(); ++lane) {
        const int name = mParentPlot->fontMetrics().horizontalAdvance(m_lanes[lane]);
        room = {std::max(room.width(), name + 2 * nameGap),
                room.height() + heightOf(lane) + laneGap};
    }
    return room;
}

void OffScaleStrip::applyDefaultAntialiasingHint(QCPPainter *painter) const
{
    painter->setAntialiasing(true);
}

void OffScaleStrip::draw(QCPPainter *painter)
{
    const QColor red = severityColor(Severity::Error, mParentPlot->palette());
    QColor tint = red;
    tint.setAlpha(28);
    painter->setFont(mParentPlot->font());
    painter->setPen(red);
    for (qsizetype lane = 0; lane < m_lanes.size(); ++lane) {
        const QRectF area = rectOf(lane);
        painter->fillRect(area, tint);
        painter->drawText(QRectF(0, area.top(), area.left() - nameGap, area.height()),
                          Qt::AlignRight | Qt::AlignVCenter, m_lanes[lane]);
    }

    // A lane may hold far more markers than fit, so each slot of a few pixels is drawn only once.
    constexpr int slotWidth = 3;
    QSet<QPoint> taken;
    for (int index = 0; index < std::ssize(m_rows); ++index) {
        const Row &row = m_rows[index];
        row.marker.applyTo(painter, red);
        const double y = pixelOf(index, 1).y();
        for (const double key : row.keys) {
            if (!mParentPlot->xAxis->range().contains(key))
                continue;
            const double x = mParentPlot->xAxis->coordToPixel(key);
            const QPoint slot(qRound(x / slotWidth), qRound(y));
            if (!taken.contains(slot))
                row.marker.drawShape(painter, x, y);
            taken.insert(slot);
        }
    }
}

} // namespace kwb
