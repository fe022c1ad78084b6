#include "gui/window/ElidedLabel.h"

#include <QEvent>
#include <QStylePainter>

namespace kwb {

ElidedLabel::ElidedLabel()
{
    setTextFormat(Qt::PlainText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

bool ElidedLabel::event(QEvent *event)
{
    if (event->type() == QEvent::ToolTip) {
        const bool isElided = !wordWrap() && sizeHint().width() > width();
        setToolTip(isElided ? "<p>" + text().toHtmlEscaped() : "");
    }
    return QLabel::event(event);
}

void ElidedLabel::paintEvent(QPaintEvent *event)
{
    if (wordWrap())
        return QLabel::paintEvent(event);
    const QRect area = contentsRect();
    QStylePainter(this).drawItemText(
        area, static_cast<int>(alignment().toInt()), palette(), isEnabled(),
        fontMetrics().elidedText(text(), Qt::ElideRight, area.width()), foregroundRole());
}

} // namespace kwb
