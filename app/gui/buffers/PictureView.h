#pragma once

#include "gui/buffers/Colouring.h"
#include "gui/buffers/ViewNavigator.h"

#include <QWidget>

namespace kwb {

/// Shows a buffer as a picture or a heat map. It holds only a tile: about one cell for each pixel
/// of the screen. A cell is marked if any element that it stands for is flawed.
class PictureView : public QWidget, public NavigableView
{
    Q_OBJECT

public:
    PictureView(ShownBuffer &buffer, const QString &name, const QString &accessibleName);

    /// The tile's cells. Null until they have arrived.
    const QImage &image() const { return m_image; }
    /// Where the flaws' marks stand in the widget.
    QList<QPointF> markPositions() const;

    QPointF shareAt(const QPointF &position) const override;
    void pointAt(const QPointF &position) override;
    void clickAt(const QPointF &position) override;
    void moveSelection(const QPoint &direction) override;

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void showEvent(QShowEvent *event) override;

private:
    /// A flawed cell of the tile, which stands for all that are too near to get their own mark.
    struct Mark {
        int column;
        int row;
        Flaw flaw;
    };

    void reset();
    void requestTile();
    void showTile(const TileQuery &query, const TileAnswer &tile);
    /// Narrows a flawed square of pixels down to one element, and picks that.
    void pickFlawIn(std::int64_t x, std::int64_t y, std::int64_t side);

    QRectF viewArea() const;
    /// The screen's pixels for each of the buffer's.
    double scale() const;
    /// The place in the widget of a rectangle of the buffer's pixels.
    QRectF onScreen(std::int64_t x, std::int64_t y, std::int64_t columns, std::int64_t rows) const;
    QPointF centreOf(const Mark &mark) const;
    std::optional<std::int64_t> elementAt(const QPointF &position) const;

    void paintPicture(QPainter &painter) const;
    void paintKey(QPainter &painter) const;

    ShownBuffer &m_buffer;
    std::optional<Colouring> m_colouring; ///< empty while there is nothing to show
    TileQuery m_wanted;
    TileQuery m_tile; ///< what the images show
    QImage m_image;
    QImage m_flawTint;
    std::vector<Mark> m_marks;
};

} // namespace kwb
