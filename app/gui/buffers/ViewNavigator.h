#pragma once

#include "gui/buffers/ShownBuffer.h"

class QKeyEvent;
class QMouseEvent;

namespace kwb {

/// A view of a buffer that can be zoomed, moved and pointed at. Positions are the widget's.
class NavigableView
{
public:
    /// Where a position lies in the whole view, in the terms of Zoom.
    virtual QPointF shareAt(const QPointF &position) const = 0;
    virtual void pointAt(const QPointF &position) = 0;
    virtual void clickAt(const QPointF &position) = 0;
    /// Moves the selection, as an arrow key asks.
    virtual void moveSelection(const QPoint &direction) = 0;

protected:
    ~NavigableView() = default;
};

/// Gives pictures, curves and histograms the same mouse and keyboard controls.
class ViewNavigator : public QObject
{
public:
    /// `widget` and `view` are the same object, which takes ownership of the navigator.
    ViewNavigator(QWidget &widget, NavigableView &view, ShownBuffer &buffer);

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    bool handleKey(const QKeyEvent &event);
    bool handleMouse(const QMouseEvent &event);

    NavigableView &m_view;
    ShownBuffer &m_buffer;
    QPointF m_grabbed; ///< where the button went down, or where the last drag ended
    bool m_mayBeClick = false;
};

} // namespace kwb
