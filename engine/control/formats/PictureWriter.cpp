#include "control/formats/PictureWriter.h"

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/formats/PictureFile.h"
#include "control/formats/PixelCoding.h"

#include <QBuffer>
#include <QImageWriter>

#include <cmath>

namespace kwb {
namespace {

/// The largest magnitude of any channel.
double largestValue(const PixelCoding &coding, std::string_view bytes)
{
    double largest = 0;
    for (std::size_t at = 0; at < bytes.size(); at += coding.bytes) {
        for (const auto &[colour, scalar, offset] : coding.channels)
            largest = std::max(largest, std::abs(toDouble(load(scalar, &bytes[at + offset]))));
    }
    return largest;
}

QImage::Format formatFor(const PixelCoding &coding, bool isDeep)
{
    if (coding.channels.size() == 1)
        return isDeep ? QImage::Format_Grayscale16 : QImage::Format_Grayscale8;
    if (coding.has('a'))
        return isDeep ? QImage::Format_RGBA64 : QImage::Format_RGBA8888;
    return isDeep ? QImage::Format_RGBX64 : QImage::Format_RGBX8888;
}

/// Sets a channel of a pixel. Grey sets all three colours.
void setChannel(QImage &image, uchar *line, std::int64_t x, char colour, std::int64_t value)
{
    const bool isGrey = image.depth() <= 16;
    const bool isDeep = image.depth() == 16 || image.depth() == 64;
    const std::size_t first = colour == 'y' ? 0 : std::string_view("rgba").find(colour);
    for (std::size_t lane = first; lane < first + (colour == 'y' && !isGrey ? 3 : 1); ++lane) {
        const std::size_t index = isGrey ? x : 4 * x + lane;
        if (isDeep)
            reinterpret_cast<quint16 *>(line)[index] = static_cast<quint16>(value);
        else
            line[index] = static_cast<uchar>(value);
    }
}

} // namespace

PictureWriter::PictureWriter(const Plan &plan, BufferPlan buffer) : m_buffer(std::move(buffer))
{
    const std::optional<PictureShape> shape = pictureShapeOf(plan, m_buffer);
    if (!shape)
        throw InputError(
            "'{}' does not have a picture's shape: it has {} of type {}, and neither a data file "
            "nor a 2D launch gives it a width and a height. Save it as .npy, or give it a 'shape' "
            "in a scenario",
            m_buffer.name, countText(m_buffer.count, "element"), m_buffer.type.name);
    m_shape = *shape;
    if (m_shape.width * m_shape.height > PictureFile::maxPixels)
        throw InputError("'{}' is too large for a picture, which has at most {} pixels",
                         m_buffer.name, digitGrouped(PictureFile::maxPixels));
}

QImage PictureWriter::image()
{
    const PixelCoding stored = PixelCoding::of(destinationOf(m_buffer), m_shape.elements);
    const auto [coding, white, isDeep] =
        PixelScale::of(stored, [&] { return largestValue(stored, m_bytes); });
    const double full = isDeep ? 65535 : 255;
    m_white = white;

    QImage image(static_cast<int>(m_shape.width), static_cast<int>(m_shape.height),
                 formatFor(coding, isDeep));
    if (image.isNull())
        throw InputError("there is not enough memory for the picture");
    image.fill(Qt::black);
    m_clipped = 0;
    const char *pixel = m_bytes.data();
    for (int y = 0; y < image.height(); ++y) {
        uchar *line = image.scanLine(y);
        for (int x = 0; x < image.width(); ++x, pixel += coding.bytes) {
            for (const auto &[colour, scalar, offset] : coding.channels) {
                const double value =
                    std::round(toDouble(load(scalar, pixel + offset)) * full / m_white);
                const double shown = std::isnan(value) ? 0 : std::clamp(value, 0.0, full);
                m_clipped += shown != value ? 1 : 0;
                setChannel(image, line, x, colour, static_cast<std::int64_t>(shown));
            }
        }
    }
    return image;
}

std::string PictureWriter::encoded(const char *format)
{
    QByteArray bytes;
    QBuffer buffer(&bytes);
    QImageWriter writer(&buffer, format);
    if (std::string_view(format) == "JPEG")
        writer.setQuality(95);
    if (!writer.write(image()))
        throw InputError("the {} picture cannot be made: {}", format,
                         writer.errorString().toStdString());
    return bytes.toStdString();
}

std::string PictureWriter::remark() const
{
    if (m_clipped == 0)
        return {};
    return fmt::format("The picture of '{}' shows values from 0 to {}, and clips {} outside that "
                       "range.",
                       m_buffer.name, digitGrouped(std::int64_t{std::llround(m_white)}),
                       countText(m_clipped, "value"));
}

} // namespace kwb
