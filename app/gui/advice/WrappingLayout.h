#pragma once

#include <QLayout>

namespace kwb {

/// Puts items side by side, as words are put in a paragraph. It asks for the width of one row.
class WrappingLayout : public QLayout
{
public:
    explicit WrappingLayout(QWidget *parent = nullptr);
    ~WrappingLayout() override;

    void addItem(QLayoutItem *item) override { m_items.append(item); }
    int count() const override { return static_cast<int>(m_items.size()); }
    QLayoutItem *itemAt(int index) const override { return m_items.value(index); }
    QLayoutItem *takeAt(int index) override;

    Qt::Orientations expandingDirections() const override { return {}; }
    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override;
    QSize sizeHint() const override;
    QSize minimumSize() const override;
    void setGeometry(const QRect &area) override;

private:
    /// The place of each item in an area of this width, whose corner is at the origin.
    QList<QRect> placesFor(int width) const;
    QSize sizeFor(int width) const;

    QList<QLayoutItem *> m_items;
};

} // namespace kwb
