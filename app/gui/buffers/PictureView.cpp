#include "gui/buffers/PictureView.h"

#include "common/model/Lists.h"
#include "gui/buffers/FlawMarks.h"
#include "gui/window/Theme.h"

#include <QPainter>

#include <bit>

namespace kwb {
namespace {

/// Larger tiles would hold up the window while they are converted.
constexpr double maxTileCells = 1 << 20;

std::int64_t floorOf(double value)
{
    return static_cast<std::int64_t>(std::floor(value));
}

/// Fills the cells that have no value to show. A wrong value keeps its colour.
QImage flawTintOf(const TileQuery &query, const TileAnswer &tile)
{
    QList<QRgb> tints(256, 0);
    for (Flaws flaws = 1; flaws <= anyFlaw; ++flaws)
        tints[flaws] = chiefOf(flaws) == Flaw::Wrong ? 0 : flawColor(chiefOf(flaws)).rgb();
    QImage image(reinterpret_cast<const uchar *>(tile.flaws.data()), query.columns, query.rows,
                 query.columns, QImage::Format_Indexed8);
    image.setColorTable(tints);
    return image.convertToFormat(QImage::Format_ARGB32_Premultiplied);
}

} // namespace

PictureView::PictureView(ShownBuffer &buffer, const QString &name, const QString &accessibleName)
    : m_buffer(buffer)
{
    withNames(this, name, accessibleName);
    setMinimumSize(120, 100);
    new ViewNavigator(*this, *this, buffer);
    connect(&buffer, &ShownBuffer::changed, this, &PictureView::reset);
    connect(&buffer, &ShownBuffer::zoomChanged, this, &PictureView::requestTile);
    connect(&buffer, &ShownBuffer::selectionChanged, this, qOverload<>(&QWidget::update));
}

void PictureView::reset()
{
    m_colouring.reset();
    if (m_buffer.isReady() && m_buffer.isInRows())
        m_colouring = Colouring::of(m_buffer);
    m_wanted = {};
    m_image = {};
    m_marks.clear();
    requestTile();
}

void PictureView::resizeEvent(QResizeEvent * /*event*/)
{
    requestTile();
}

void PictureView::showEvent(QShowEvent * /*event*/)
{
    requestTile();
}

QRectF PictureView::viewArea() const
{
    return rect().adjusted(2, 2, -2, -fontMetrics().height() - 8);
}

double PictureView::scale() const
{
    const PictureShape shape = m_buffer.shape();
    // The margin has room for the marks at the picture's edge.
    const QSizeF room = (viewArea().size() - QSizeF(flawMarkSize, flawMarkSize)).expandedTo({1, 1});
    return m_buffer.zoom().factor * std::min(room.width() / static_cast<double>(shape.width),
                                             room.height() / static_cast<double>(shape.height));
}

QRectF PictureView::onScreen(std::int64_t x, std::int64_t y, std::int64_t columns,
                             std::int64_t rows) const
{
    const auto point = [](std::int64_t across, std::int64_t down) {
        return QPointF(static_cast<double>(across), static_cast<double>(down));
    };
    const QPointF size = point(m_buffer.shape().width, m_buffer.shape().height);
    const QPointF share = m_buffer.zoom().centre;
    const QPointF corner =
        viewArea().center() +
        (point(x, y) - QPointF(share.x() * size.x(), share.y() * size.y())) * scale();
    return {corner, corner + point(columns, rows) * scale()};
}

QPointF PictureView::shareAt(const QPointF &position) const
{
    const QRectF whole = onScreen(0, 0, m_buffer.shape().width, m_buffer.shape().height);
    return {(position.x() - whole.left()) / whole.width(),
            (position.y() - whole.top()) / whole.height()};
}

std::optional<std::int64_t> PictureView::elementAt(const QPointF &position) const
{
    const PictureShape shape = m_buffer.shape();
    const QPointF at = (position - onScreen(0, 0, 1, 1).topLeft()) / scale();
    const std::int64_t index = (floorOf(at.y()) * shape.width + floorOf(at.x())) * shape.elements;
    if (!viewArea().contains(position) || at.x() < 0 || at.y() < 0 ||
        floorOf(at.x()) >= shape.width || index >= m_buffer.facts().count)
        return std::nullopt;
    return index;
}

void PictureView::requestTile()
{
    update();
    if (!m_colouring || !isVisible() || viewArea().isEmpty())
        return;
    const PictureShape shape = m_buffer.shape();
    const QRectF whole = onScreen(0, 0, shape.width, shape.height);
    const QRectF seen = whole.intersected(viewArea()).translated(-whole.topLeft());
    const QRectF pixels(seen.topLeft() / scale(), seen.size() / scale());

    auto step = static_cast<std::int64_t>(std::bit_floor(
        static_cast<std::uint64_t>(std::max(1.0, 1 / scale() / devicePixelRatio()))));
    while (pixels.width() * pixels.height() > maxTileCells * std::pow(step, 2))
        step *= 2;
    const auto cellsUpTo = [step](std::int64_t first, double end, std::int64_t limit) {
        return static_cast<int>(
            ceilDiv(std::max<std::int64_t>(std::min(floorOf(end) + 1, limit) - first, 1), step));
    };
    const std::int64_t x = floorOf(pixels.left()) / step * step;
    const std::int64_t y = floorOf(pixels.top()) / step * step;
    const TileQuery query{shape.width,
                          shape.elements,
                          x,
                          y,
                          step,
                          cellsUpTo(x, pixels.right(), shape.width),
                          cellsUpTo(y, pixels.bottom(), shape.height),
                          m_colouring->channels};
    if (std::exchange(m_wanted, query) != query)
        m_buffer.ask<TileAnswer>(this, query, std::bind_front(&PictureView::showTile, this, query));
}

void PictureView::showTile(const TileQuery &query, const TileAnswer &tile)
{
    // A tile for an earlier zoom is still of use, but not one for another look.
    const std::size_t cells = std::size_t{1} * query.columns * query.rows;
    if (!m_colouring || query.channels != m_wanted.channels ||
        query.rowWidth != m_wanted.rowWidth || tile.flaws.size() != cells ||
        tile.levels.size() != cells * query.channels.size())
        return;
    m_tile = query;
    m_image = m_colouring->imageOf(query, tile);
    m_flawTint = {};
    m_marks.clear();
    update();
    if (!m_buffer.look().marksFlaws || tile.flaws == std::string(cells, '\0'))
        return;
    m_flawTint = flawTintOf(query, tile);

    // Each square of cells gets one mark, for the most serious flaw in it.
    const int side =
        static_cast<int>(std::ceil((flawMarkSize + 4) / scale() / static_cast<double>(query.step)));
    const std::size_t across = ceilDiv(query.columns, side);
    std::vector<std::optional<Mark>> squares(across * ceilDiv(query.rows, side));
    std::optional<Mark> *square = squares.data();
    const char *flaws = tile.flaws.data();
    for (int row = 0; row < query.rows; ++row) {
        for (int column = 0; column < query.columns; ++column, ++flaws) {
            if (*flaws == 0 || (column % side != 0 && *flaws == flaws[-1]))
                continue;
            std::optional<Mark> &mark = square[row / side * across + column / side];
            if (!mark || chiefOf(*flaws) < mark->flaw)
                mark = Mark{column, row, chiefOf(*flaws)};
        }
    }
    for (const std::optional<Mark> &mark : squares) {
        if (mark)
            m_marks.push_back(*mark);
    }
}

QPointF PictureView::centreOf(const Mark &mark) const
{
    return onScreen(m_tile.x + mark.column * m_tile.step, m_tile.y + mark.row * m_tile.step,
                    m_tile.step, m_tile.step)
        .center();
}

QList<QPointF> PictureView::markPositions() const
{
    const QPointF origin = centreOf({});
    const double cell = scale() * static_cast<double>(m_tile.step);
    QList<QPointF> positions;
    for (const Mark &mark : m_marks)
        positions << origin + QPointF(mark.column, mark.row) * cell;
    return positions;
}

void PictureView::pointAt(const QPointF &position)
{
    emit m_buffer.pointedAt(elementAt(position));
}

void PictureView::clickAt(const QPointF &position)
{
    const QList<QPointF> marks = markPositions();
    const auto distance = [&](const QPointF &mark) { return QLineF(mark, position).length(); };
    const auto nearest = std::ranges::min_element(marks, {}, distance);
    if (nearest != marks.end() && distance(*nearest) <= flawMarkSize / 2.0 + 1) {
        const Mark &mark = m_marks[nearest - marks.begin()];
        return pickFlawIn(m_tile.x + mark.column * m_tile.step, m_tile.y + mark.row * m_tile.step,
                          m_tile.step);
    }
    if (const std::optional<std::int64_t> index = elementAt(position)) {
        m_buffer.select(*index);
        const std::int64_t pixel = *index / m_buffer.shape().elements;
        pickFlawIn(pixel % m_buffer.shape().width, pixel / m_buffer.shape().width, 1);
    }
}

void PictureView::pickFlawIn(std::int64_t x, std::int64_t y, std::int64_t side)
{
    const PictureShape shape = m_buffer.shape();
    const int cells = static_cast<int>(std::min<std::int64_t>(side, 64));
    const TileQuery query{shape.width, shape.elements, x, y, side / cells, cells, cells, {}};
    m_buffer.ask<TileAnswer>(&m_marks, query, [this, query](const TileAnswer &tile) {
        const std::size_t found = tile.flaws.find_first_not_of('\0');
        if (found == std::string::npos)
            return;
        const auto cell = static_cast<std::int64_t>(found);
        const std::int64_t left = query.x + cell % query.columns * query.step;
        const std::int64_t top = query.y + cell / query.columns * query.step;
        if (query.step > 1)
            return pickFlawIn(left, top, query.step);
        m_buffer.pickFlaw({(top * query.rowWidth + left) * query.elementsPerPixel, false, anyFlaw},
                          false);
    });
}

void PictureView::moveSelection(const QPoint &direction)
{
    const PictureShape shape = m_buffer.shape();
    if (!m_buffer.selected())
        return m_buffer.goTo(elementAt(viewArea().center()).value_or(0));
    // A step is large enough to be seen.
    const std::int64_t step = std::max<std::int64_t>(1, floorOf(2 / scale()));
    const std::int64_t pixel = *m_buffer.selected() / shape.elements;
    const auto x =
        std::clamp<std::int64_t>(pixel % shape.width + direction.x() * step, 0, shape.width - 1);
    const auto y =
        std::clamp<std::int64_t>(pixel / shape.width + direction.y() * step, 0, shape.height - 1);
    m_buffer.goTo((y * shape.width + x) * shape.elements);
}

void PictureView::paintEvent(QPaintEvent * /*event*/)
{
    QPainter painter(this);
    painter.fillRect(viewArea(), palette().base());
    painter.setPen(hasFocus() ? QPen(palette().highlight(), 2) : QPen(palette().mid(), 1));
    painter.drawRect(viewArea().adjusted(-1, -1, 1, 1));
    if (m_image.isNull())
        return;
    paintKey(painter);
    painter.setClipRect(viewArea());
    paintPicture(painter);

    const auto symbols = mapped(allFlaws, flawMark);
    const QList<QPointF> positions = markPositions();
    for (int i = 0; i < positions.size(); ++i)
        painter.drawPixmap(positions[i] - QPointF(flawMarkSize, flawMarkSize) / 2,
                           symbols[static_cast<std::size_t>(m_marks[i].flaw)]);

    if (!m_buffer.selected())
        return;
    const PictureShape shape = m_buffer.shape();
    const std::int64_t pixel = *m_buffer.selected() / shape.elements;
    const double margin = std::max(0.0, (flawMarkSize + 6 - scale()) / 2);
    const QRectF frame = onScreen(pixel % shape.width, pixel / shape.width, 1, 1)
                             .adjusted(-margin, -margin, margin, margin);
    for (const QPen &pen : {QPen(Qt::black, 4), QPen(Qt::white, 2)}) {
        painter.setPen(pen);
        painter.drawRect(frame);
    }
}

void PictureView::paintPicture(QPainter &painter) const
{
    // The last row may be short.
    const std::int64_t columns = m_buffer.shape().width;
    const std::int64_t fullRows = m_buffer.pixelCount() / columns;
    QRegion region;
    for (const QRectF &part : {onScreen(0, 0, columns, fullRows),
                               onScreen(0, fullRows, m_buffer.pixelCount() % columns, 1)}) {
        if (!part.isEmpty())
            region += part.intersected(viewArea()).toAlignedRect();
    }
    painter.save();
    painter.setClipRegion(region, Qt::IntersectClip);
    QRectF area =
        onScreen(m_tile.x, m_tile.y, m_tile.columns * m_tile.step, m_tile.rows * m_tile.step);
    area.setSize(area.size().expandedTo({1, 1}));
    // The pattern shows through transparent pixels. Enlarged pixels keep their sharp edges.
    if (m_tile.channels.size() == 4)
        painter.fillRect(area, QBrush(palette().mid().color(), Qt::DiagCrossPattern));
    painter.setRenderHint(QPainter::SmoothPixmapTransform,
                          area.width() * devicePixelRatio() < m_image.width());
    painter.drawImage(area, m_image);
    painter.drawImage(area, m_flawTint);
    painter.restore();
}

void PictureView::paintKey(QPainter &painter) const
{
    const QRect key(2, height() - fontMetrics().height() - 2, width() - 4, fontMetrics().height());
    painter.setPen(palette().color(QPalette::WindowText));
    if (m_colouring->ramp.isEmpty())
        return painter.drawText(
            key, Qt::AlignCenter,
            fontMetrics().elidedText(m_colouring->note, Qt::ElideRight, key.width()));

    const ValueRange range = m_colouring->channels[0].range;
    const QString low = QString::number(range.low, 'g', 6) + ' ';
    const QString high = ' ' + QString::number(range.high, 'g', 6);
    const int room = fontMetrics().horizontalAdvance(low + high);
    QRect bar(0, 0, std::clamp(key.width() - room, 10, 240), key.height() - 4);
    bar.moveCenter(key.center());
    bar.translate(fontMetrics().horizontalAdvance(low) - room / 2, 0);
    painter.drawImage(bar, QImage(reinterpret_cast<const uchar *>(m_colouring->ramp.constData()),
                                  256, 1, QImage::Format_RGB32));
    painter.drawText(QRect(key.topLeft(), QPoint(bar.left() - 4, key.bottom())), Qt::AlignRight,
                     low.trimmed());
    painter.drawText(QRect(QPoint(bar.right(), key.top()), key.bottomRight()), Qt::AlignLeft, high);
}

} // namespace kwb
