#include "gui/buffers/ViewNavigator.h"

#include <QApplication>
#include <QKeyEvent>
#include <QWidget>

namespace kwb {

ViewNavigator::ViewNavigator(QWidget &widget, NavigableView &view, ShownBuffer &buffer)
    : QObject(&widget), m_view(view), m_buffer(buffer)
{
    widget.setFocusPolicy(Qt::StrongFocus);
    widget.setMouseTracking(true);
    widget.setAccessibleDescription(
        "The arrow keys move the selection. Plus and minus zoom, and 0 shows everything.");
    widget.installEventFilter(this);
}

bool ViewNavigator::eventFilter(QObject * /*watched*/, QEvent *event)
{
    switch (event->type()) {
    case QEvent::KeyPress:
        return m_buffer.isReady() && handleKey(*static_cast<QKeyEvent *>(event));
    case QEvent::MouseButtonPress:
    case QEvent::MouseButtonRelease:
    case QEvent::MouseButtonDblClick:
    case QEvent::MouseMove:
        return !m_buffer.isReady() || handleMouse(*static_cast<QMouseEvent *>(event));
    case QEvent::Wheel:
        if (const auto *wheel = static_cast<QWheelEvent *>(event); m_buffer.isReady())
            m_buffer.zoomBy(std::pow(1.5, wheel->angleDelta().y() / 120.0),
                            m_view.shareAt(wheel->position()));
        return true;
    case QEvent::Leave:
        emit m_buffer.pointedAt(std::nullopt);
        return false;
    default:
        return false;
    }
}

bool ViewNavigator::handleKey(const QKeyEvent &event)
{
    const int key = event.key();
    const QPoint direction(int{key == Qt::Key_Right} - int{key == Qt::Key_Left},
                           int{key == Qt::Key_Down} - int{key == Qt::Key_Up});
    if (!direction.isNull())
        m_view.moveSelection(direction * (event.modifiers().testFlag(Qt::ShiftModifier) ? 10 : 1));
    else if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus)
        m_buffer.zoomBy(key == Qt::Key_Minus ? 0.5 : 2);
    else if (key == Qt::Key_0)
        m_buffer.setZoom({});
    else if (key == Qt::Key_Home || key == Qt::Key_End)
        m_buffer.goTo(key == Qt::Key_Home ? 0 : m_buffer.facts().count);
    else if (key == Qt::Key_Return || key == Qt::Key_Enter)
        emit m_buffer.activated();
    else
        return false;
    return true;
}

bool ViewNavigator::handleMouse(const QMouseEvent &event)
{
    const QPointF position = event.position();
    if (event.type() != QEvent::MouseMove && event.button() != Qt::LeftButton)
        return false;
    if (event.type() == QEvent::MouseButtonDblClick) {
        m_buffer.setZoom({});
    } else if (event.type() == QEvent::MouseButtonPress) {
        m_grabbed = position;
        m_mayBeClick = true;
    } else if (event.type() == QEvent::MouseButtonRelease) {
        if (std::exchange(m_mayBeClick, false))
            m_view.clickAt(position);
    } else if (!event.buttons().testFlag(Qt::LeftButton)) {
        m_view.pointAt(position);
    } else if (!m_mayBeClick ||
               (position - m_grabbed).manhattanLength() >= QApplication::startDragDistance()) {
        const Zoom zoom = m_buffer.zoom();
        m_buffer.setZoom(
            {zoom.centre + m_view.shareAt(m_grabbed) - m_view.shareAt(position), zoom.factor});
        m_grabbed = position;
        m_mayBeClick = false;
    }
    return true;
}

} // namespace kwb
