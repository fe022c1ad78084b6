#pragma once

#include "control/formats/PictureWriter.h"

#include <QImage>
#include <QWidget>

namespace kwb {

/// Shows a buffer as a picture, scaled to fit.
class PictureView : public QWidget
{
    Q_OBJECT

public:
    PictureView();

    /// Makes the picture on another thread, and then shows it. Null empties the view.
    void setPicture(const std::shared_ptr<PictureWriter> &picture);
    const QImage &image() const { return m_image; }

signals:
    /// The user has clicked the pixel that starts at this element of the buffer.
    void elementPicked(std::int64_t index);

protected:
    void paintEvent(QPaintEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;

private:
    QRect captionArea() const;
    QRectF pictureArea() const;

    QImage m_image;
    QString m_caption;
    std::int64_t m_elementsPerPixel = 1;
    int m_generation = 0; ///< counts the calls of setPicture(), so that a late picture is dropped
};

} // namespace kwb
