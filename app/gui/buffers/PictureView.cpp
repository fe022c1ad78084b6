#include "gui/buffers/PictureView.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "gui/window/Theme.h"

#include <QFutureWatcher>
#include <QMouseEvent>
#include <QPainter>
#include <QPromise>
#include <QThreadPool>

namespace kwb {
namespace {

struct CaptionedPicture {
    QImage image;
    QString caption;
};

CaptionedPicture captioned(PictureWriter &picture)
{
    try {
        QImage image = picture.image();
        return {std::move(image),
                qt(fmt::format("{} x {} pixels. Click a pixel to see its values. {}",
                               digitGrouped(picture.shape().width),
                               digitGrouped(picture.shape().height), picture.remark()))};
    } catch (const InputError &error) {
        return {{}, qt(error.what())};
    }
}

} // namespace

PictureView::PictureView()
{
    setObjectName("bufferPicture");
    setAccessibleName("The buffer as a picture");
}

void PictureView::setPicture(const std::shared_ptr<PictureWriter> &picture)
{
    m_image = {};
    m_caption.clear();
    update();
    const int generation = ++m_generation;
    if (!picture)
        return;
    m_elementsPerPixel = picture->shape().elements;
    const auto promise = std::make_shared<QPromise<CaptionedPicture>>();
    auto *watcher = new QFutureWatcher<CaptionedPicture>(this);
    connect(watcher, &QFutureWatcherBase::finished, this, [this, generation, watcher] {
        const CaptionedPicture made = watcher->result();
        watcher->deleteLater();
        if (generation != m_generation)
            return;
        m_image = made.image;
        m_caption = made.caption;
        setAccessibleDescription(m_caption);
        update();
    });
    watcher->setFuture(promise->future());
    QThreadPool::globalInstance()->start([promise, picture] {
        promise->start();
        promise->addResult(captioned(*picture));
        promise->finish();
    });
}

QRect PictureView::captionArea() const
{
    const int lines = 2 * fontMetrics().lineSpacing() + 4;
    return {0, height() - lines, width(), lines};
}

QRectF PictureView::pictureArea() const
{
    const QRectF room(0, 0, width(), captionArea().top());
    QRectF area({}, QSizeF(m_image.size()).scaled(room.size(), Qt::KeepAspectRatio));
    area.moveCenter(room.center());
    return area;
}

void PictureView::paintEvent(QPaintEvent * /*event*/)
{
    QPainter painter(this);
    painter.drawText(captionArea(), Qt::AlignCenter | Qt::TextWordWrap, m_caption);
    if (m_image.isNull())
        return;
    const QRectF area = pictureArea();
    // The pattern shows through transparent pixels. Enlarged pixels keep their sharp edges.
    painter.fillRect(area, QBrush(palette().mid().color(), Qt::DiagCrossPattern));
    painter.setRenderHint(QPainter::SmoothPixmapTransform, area.width() < m_image.width());
    painter.drawImage(area, m_image);
}

void PictureView::mousePressEvent(QMouseEvent *event)
{
    const QRectF area = pictureArea();
    if (m_image.isNull() || !area.contains(event->position()))
        return;
    const QPointF at = (event->position() - area.topLeft()) * m_image.width() / area.width();
    const std::int64_t x = std::min(static_cast<int>(at.x()), m_image.width() - 1);
    const std::int64_t y = std::min(static_cast<int>(at.y()), m_image.height() - 1);
    emit elementPicked((y * m_image.width() + x) * m_elementsPerPixel);
}

} // namespace kwb
