#include "gui/charts/SeriesStyle.h"

#include "gui/window/Theme.h"

#include <array>
#include <numbers>

namespace kwb {
namespace {

/// A marker's outline, with its corners on a circle.
struct Shape {
    int corners = 0;
    double firstCornerDegrees = 0; ///< clockwise from the top
    double radius = 0;             ///< in pixels; chosen so that all shapes look equally large
    double notchDepth = 0;         ///< a star has a notch between its corners
};

QPainterPath outlineOf(const Shape &shape)
{
    const int steps = shape.notchDepth > 0 ? 2 * shape.corners : shape.corners;
    QPolygonF polygon;
    for (int step = 0; step < steps; ++step) {
        const double angle =
            (shape.firstCornerDegrees / 180 + 2.0 * step / steps) * std::numbers::pi;
        const double radius = shape.radius * (step % 2 == 1 ? 1 - shape.notchDepth : 1);
        polygon << radius * QPointF(std::sin(angle), -std::cos(angle));
    }
    QPainterPath path;
    path.addPolygon(polygon);
    path.closeSubpath();
    return path;
}

} // namespace

SeriesStyle SeriesStyle::of(int index, const QPalette &palette)
{
    // A circle, a square, a triangle, a diamond, an inverted triangle and a star. The first six
    // styles fill them, and the next six are hollow. Crosses are reserved for failures.
    static constexpr std::array<Shape, 6> shapes = {
        {{16, 0, 3.7}, {4, 45, 4.6}, {3, 0, 5}, {4, 0, 4.8}, {3, 180, 5}, {5, 0, 5.6, 0.5}}};
    // Dots are reserved for forecasts.
    static const std::array<QList<qreal>, 4> dashes = {{{}, {6, 2}, {6, 2, 1, 2}, {2.5, 2}}};
    constexpr double unscaledSize = 6; // QCustomPlot scales a custom marker by its size over 6

    const QColor color = seriesColor(index, palette);
    QPen pen(color, 1.8, Qt::SolidLine, Qt::FlatCap);
    pen.setDashPattern(dashes[index % dashes.size()]);
    // Each colour comes with two different shapes.
    const int round = index % count / seriesColorCount;
    return {pen,
            {outlineOf(shapes[(index + 2 * round) % shapes.size()]), QPen(color, 1.3),
             round == 0 ? QBrush(color) : palette.base(), unscaledSize}};
}

} // namespace kwb
