#include "gui/advice/WrappingLayout.h"

#include <QWidget>

#include <algorithm>

namespace kwb {

WrappingLayout::WrappingLayout(QWidget *parent) : QLayout(parent)
{
    setContentsMargins(0, 0, 0, 0);
    setSpacing(6);
}

WrappingLayout::~WrappingLayout()
{
    qDeleteAll(m_items);
}

QLayoutItem *WrappingLayout::takeAt(int index)
{
    return index >= 0 && index < count() ? m_items.takeAt(index) : nullptr;
}

QList<QRect> WrappingLayout::placesFor(int width) const
{
    QList<QRect> places;
    QPoint next;
    int bottom = 0;
    for (const QLayoutItem *item : m_items) {
        const QSize size = item->sizeHint().boundedTo({width, QWIDGETSIZE_MAX});
        if (next.x() > 0 && next.x() + size.width() > width)
            next = {0, bottom + spacing()};
        places.append({next, size});
        bottom = std::max(bottom, next.y() + size.height());
        next.rx() += item->isEmpty() ? 0 : size.width() + spacing();
    }
    return places;
}

QSize WrappingLayout::sizeFor(int width) const
{
    QRect all(0, 0, 0, 0);
    for (const QRect &place : placesFor(width))
        all |= place;
    return all.size();
}

int WrappingLayout::heightForWidth(int width) const
{
    return sizeFor(width).height();
}

QSize WrappingLayout::sizeHint() const
{
    return sizeFor(QWIDGETSIZE_MAX);
}

QSize WrappingLayout::minimumSize() const
{
    constexpr int narrowest = 200;
    return sizeHint().boundedTo({narrowest, QWIDGETSIZE_MAX});
}

void WrappingLayout::setGeometry(const QRect &area)
{
    QLayout::setGeometry(area);
    const QList<QRect> places = placesFor(area.width());
    for (int i = 0; i < count(); ++i)
        m_items[i]->setGeometry(places[i].translated(area.topLeft()));
}

} // namespace kwb
