#include "gui/start/Card.h"

#include "gui/window/Theme.h"

#include <QKeyEvent>
#include <QPainter>

namespace kwb {
namespace {

constexpr QMargins cardPadding(14, 9, 14, 9);

} // namespace

Card::Card(const QString &name, const QString &title, const QString &sentence)
{
    withNames(this, name, title);
    setText(title);
    setAccessibleDescription(sentence);
    setAttribute(Qt::WA_Hover);
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

QFont Card::titleFont() const
{
    QFont bold = font();
    bold.setBold(true);
    bold.setPointSizeF(bold.pointSizeF() * 1.15);
    return bold;
}

/// Leaves room for a sentence of two lines.
QSize Card::sizeHint() const
{
    return QSize(300, QFontMetrics(titleFont()).height() + 2 * fontMetrics().height() + 4)
        .grownBy(cardPadding);
}

void Card::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        click();
    else
        QAbstractButton::keyPressEvent(event);
}

void Card::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const bool isLit = underMouse() || hasFocus();
    painter.setPen(
        QPen(palette().color(isLit ? QPalette::Highlight : QPalette::Mid), hasFocus() ? 2 : 1));
    painter.setBrush(isDown() ? palette().alternateBase() : palette().base());
    const double inset = painter.pen().widthF() / 2;
    painter.drawRoundedRect(QRectF(rect()).adjusted(inset, inset, -inset, -inset), 5, 5);

    QRect area = rect().marginsRemoved(cardPadding);
    painter.setFont(titleFont());
    painter.setPen(palette().color(QPalette::Text));
    painter.drawText(area, Qt::AlignLeft,
                     painter.fontMetrics().elidedText(text(), Qt::ElideRight, area.width()));
    area.setTop(area.top() + painter.fontMetrics().height() + 4);
    painter.setFont(font());
    painter.setPen(mutedColor(palette()));
    painter.drawText(area, Qt::TextWordWrap, accessibleDescription());
}

} // namespace kwb
