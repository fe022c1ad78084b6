#include "gui/buffers/FlawMarks.h"

#include <QApplication>

#include <bit>

namespace kwb {
namespace {

struct FlawLook {
    const char *name;
    QCPScatterStyle::ScatterShape shape;
    QRgb color;
};

/// In the order of the enumeration Flaw.
constexpr std::array flawLooks{FlawLook{"NaN", QCPScatterStyle::ssCross, 0xe01ad0},
                               FlawLook{"infinite", QCPScatterStyle::ssTriangle, 0xe06a00},
                               FlawLook{"never written", QCPScatterStyle::ssSquare, 0x2a80f0},
                               FlawLook{"wrong", QCPScatterStyle::ssCircle, 0xf02828}};

const FlawLook &lookOf(Flaw flaw)
{
    return flawLooks.at(static_cast<std::size_t>(flaw));
}

} // namespace

Flaw chiefOf(Flaws flaws)
{
    return static_cast<Flaw>(std::countr_zero(static_cast<unsigned>(flaws)));
}

QString flawName(Flaw flaw)
{
    return lookOf(flaw).name;
}

QString flawsText(Flaws flaws)
{
    QStringList names;
    for (const Flaw flaw : allFlaws) {
        if ((flaws & bitOf(flaw)) != 0)
            names << flawName(flaw);
    }
    return names.join(", ");
}

QColor flawColor(Flaw flaw)
{
    return QColor::fromRgb(lookOf(flaw).color);
}

QCPScatterStyle flawStyle(Flaw flaw)
{
    return {lookOf(flaw).shape, QPen(flawColor(flaw), 1.8), Qt::NoBrush, 8};
}

QPixmap flawMark(Flaw flaw)
{
    const double ratio = qApp->devicePixelRatio();
    QPixmap mark(QSize(flawMarkSize, flawMarkSize) * ratio);
    mark.setDevicePixelRatio(ratio);
    mark.fill(Qt::transparent);
    QCPPainter painter(&mark);
    painter.setRenderHint(QPainter::Antialiasing);
    const QCPScatterStyle style = flawStyle(flaw);
    for (const QPen &pen :
         {QPen(Qt::white, 4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin), style.pen()}) {
        painter.setPen(pen);
        style.drawShape(&painter, flawMarkSize / 2.0, flawMarkSize / 2.0);
    }
    painter.end();
    return mark;
}

} // namespace kwb
