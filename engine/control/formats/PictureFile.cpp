#include "control/formats/PictureFile.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/formats/PixelCoding.h"

#include <QBuffer>
#include <QImageReader>

#include <cmath>

namespace kwb {
namespace {

constexpr std::string_view pngStart = "\x89PNG";

/// What the structure of a file shows before any pixel is decoded.
struct PictureOutline {
    const char *format = "";
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::int64_t channels = 3;
    bool isDeep = false;        ///< a channel has 16 bits
    bool hasGreyLevels = false; ///< a PNG whose pixels are levels of grey, with no palette or alpha
    bool isComplete = false;
};

/// The big-endian number in `count` bytes from `at` on, or in as many of them as the file has.
std::int64_t bigEndianAt(std::string_view file, std::size_t at, std::size_t count)
{
    std::int64_t value = 0;
    for (const char byte : file.substr(std::min(at, file.size()), count))
        value = value << 8 | static_cast<unsigned char>(byte);
    return value;
}

bool isGreyPalette(std::string_view colours)
{
    for (; colours.size() >= 3; colours.remove_prefix(3)) {
        if (colours[0] != colours[1] || colours[0] != colours[2])
            return false;
    }
    return true;
}

PictureOutline outlineOfPng(std::string_view file)
{
    const std::int64_t colourType = bigEndianAt(file, 25, 1);
    PictureOutline outline{"PNG",
                           bigEndianAt(file, 16, 4),
                           bigEndianAt(file, 20, 4),
                           colourType == 0 ? 1 : 3,
                           bigEndianAt(file, 24, 1) == 16,
                           colourType == 0};
    // A chunk has a length, a name, its data and a checksum.
    for (std::size_t at = 8; at + 12 <= file.size(); at += 12 + bigEndianAt(file, at, 4)) {
        const std::string_view name = file.substr(at + 4, 4);
        if (colourType >= 4 || name == "tRNS")
            outline.channels = 4;
        else if (colourType == 3 && name == "PLTE" &&
                 isGreyPalette(file.substr(at + 8, bigEndianAt(file, at, 4))))
            outline.channels = 1;
        outline.isComplete = outline.isComplete || name == "IEND";
    }
    return outline;
}

/// Follows the markers to the end of the picture. Qt supplies an end marker if the file lacks one,
/// and fills the missing part with grey.
PictureOutline outlineOfJpeg(std::string_view file)
{
    PictureOutline outline{"JPEG"};
    for (std::size_t at = 2; !outline.isComplete && (at = file.find('\xff', at)) != file.npos;) {
        const std::int64_t marker = bigEndianAt(file, ++at, 1);
        outline.isComplete = marker == 0xd9;
        const bool hasLength = marker >= 0xc0 && marker < 0xff && (marker < 0xd0 || marker > 0xd9);
        const bool startsFrame =
            marker >= 0xc0 && marker <= 0xcf && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
        if (startsFrame) {
            outline.height = bigEndianAt(file, at + 4, 2);
            outline.width = bigEndianAt(file, at + 6, 2);
            outline.channels = bigEndianAt(file, at + 8, 1) == 1 ? 1 : 3;
        }
        at += hasLength ? 1 + bigEndianAt(file, at + 1, 2) : 0;
    }
    return outline;
}

/// Collects what Qt logs on this thread while the object exists. That log is the only place in
/// which libjpeg reports damaged data.
class DecoderLog
{
public:
    DecoderLog()
    {
        static const QtMessageHandler earlier = qInstallMessageHandler(
            [](QtMsgType type, const QMessageLogContext &context, const QString &text) {
                if (current)
                    current->lines << text;
                else
                    earlier(type, context, text);
            });
        current = this;
    }
    ~DecoderLog() { current = nullptr; }

    QStringList lines;

private:
    static inline thread_local DecoderLog *current = nullptr;
};

/// The bytes of a file, with a reader that is ready to decode them.
struct QtPictureReader {
    explicit QtPictureReader(const FileView &view) : bytes(view.read(0, view.size()))
    {
        QImageReader::setAllocationLimit(0); // PictureFile::maxPixels takes its place.
        buffer.setData(QByteArray::fromRawData(bytes.data(), std::ssize(bytes)));
        outline = bytes.starts_with(pngStart) ? outlineOfPng(bytes) : outlineOfJpeg(bytes);
        reader.setDevice(&buffer);
        reader.setFormat(outline.format);
        reader.setAutoTransform(true);
    }

    std::string bytes;
    PictureOutline outline;
    QBuffer buffer;
    QImageReader reader;
    DecoderLog log;
};

QImage decoded(const FileView &view)
{
    auto [bytes, outline, buffer, reader, log] = QtPictureReader(view);
    const char *format = outline.format;
    QImage image = reader.read();
    if (reader.error() == QImageReader::UnsupportedFormatError)
        throw InputError("Qt's plugin for {} is not installed", format);
    // Some cameras leave spare bytes between markers, which does no harm.
    QStringList damage = log.lines.filter("Corrupt JPEG data");
    damage.removeIf([](const QString &line) { return line.contains("extraneous bytes"); });
    if (image.isNull())
        damage = log.lines.isEmpty() ? QStringList(reader.errorString()) : log.lines;
    if (!damage.isEmpty())
        throw InputError("the {} picture is damaged, or of a kind that is not supported ({})",
                         format, damage.last().toStdString());
    // In a grey PNG with one transparent level, Qt makes that level black.
    if (outline.hasGreyLevels && image.format() == QImage::Format_Indexed8) {
        for (int i = 0; i < image.colorCount(); ++i) {
            const int grey = i * 255 / (image.colorCount() - 1);
            image.setColor(i, qRgba(grey, grey, grey, qAlpha(image.color(i))));
        }
    }
    // Qt converts to these two formats without multiplying the colours by alpha on the way.
    image.convertTo(outline.isDeep ? QImage::Format_RGBA64 : QImage::Format_ARGB32);
    return image;
}

/// A channel of a pixel whose channels run up to `full`. Grey has the weights of ITU-R BT.601.
std::int64_t channelOf(QRgba64 pixel, char colour, std::int64_t full)
{
    const auto scaled = [full](std::int64_t value) { return full == 255 ? value >> 8 : value; };
    const std::array values{scaled(pixel.red()), scaled(pixel.green()), scaled(pixel.blue()),
                            scaled(pixel.alpha())};
    return colour == 'y' ? (19595 * values[0] + 38470 * values[1] + 7471 * values[2] + 32768) >> 16
                         : values.at(std::string_view("rgba").find(colour));
}

/// What a channel stores for each value from 0 to `full`, one after another.
std::string storedValues(Scalar scalar, bool normalised, std::int64_t full)
{
    const std::int64_t size = sizeOf(scalar);
    double top = size == 1 ? 255 : static_cast<double>(full);
    if (normalised || isFloating(scalar))
        top = isFloating(scalar) ? 1 : toDouble(largestOf(scalar));
    std::string table((full + 1) * size, '\0');
    for (std::int64_t value = 0; value <= full; ++value) {
        const double scaled = static_cast<double>(value) * top / static_cast<double>(full);
        store(scalar,
              isFloating(scalar) ? Number(scaled) : Number(std::int64_t{std::llround(scaled)}),
              &table[value * size]);
    }
    return table;
}

} // namespace

bool PictureFile::recognises(const FileView &view)
{
    const std::string start = view.read(0, 4);
    return start == pngStart || start.starts_with("\xff\xd8");
}

DataFile::Pointer PictureFile::open(const FileView::Pointer &view)
{
    constexpr std::int64_t maxFileBytes = std::int64_t{512} << 20;
    if (view->size() > maxFileBytes)
        throw InputError("the picture is too large: the limit for its file is {}",
                         bytesText(maxFileBytes));
    const QtPictureReader picture(*view);
    auto [format, width, height, channelCount, isDeep, hasGreyLevels, isComplete] = picture.outline;
    if (saturatingProduct(width, height) > maxPixels)
        throw InputError(
            "the picture is too large: it has {} x {} pixels, and the limit is {} pixels",
            digitGrouped(width), digitGrouped(height), digitGrouped(maxPixels));
    if (!isComplete)
        throw InputError("the {} picture is truncated: the file ends before the picture does; copy "
                         "or save it again",
                         format);
    if (width == 0 || height == 0)
        throw InputError("the {} picture is damaged: it has no pixels", format);
    if (picture.reader.transformation().testFlag(QImageIOHandler::TransformationRotate90))
        std::swap(width, height);
    return std::make_shared<PictureFile>(view, isDeep ? Scalar::UShort : Scalar::UChar,
                                         std::vector{height, width, channelCount});
}

PictureFile::PictureFile(FileView::Pointer view, Scalar channel, std::vector<std::int64_t> axes)
    : DataFile(std::move(view), DataType::fromScalar(channel), std::move(axes))
{}

std::int64_t PictureFile::elementsPerPixel(const Destination &destination) const
{
    if (destination.elementsPerPixel > 0)
        return destination.elementsPerPixel;
    return !destination.type.isScalar() || PixelCoding::of(destination, 1).mayBePacked()
               ? 1
               : channels();
}

std::vector<std::int64_t> PictureFile::shapeAs(const Destination &destination) const
{
    const std::int64_t elements = elementsPerPixel(destination);
    PixelCoding::of(destination, elements); // throws if the type cannot hold a pixel
    std::vector axes{shape()[0], shape()[1]};
    if (elements > 1)
        axes.push_back(elements);
    return axes;
}

Blob PictureFile::convert(const Destination &destination, const DataWatcher &watcher) const
{
    PixelCoding coding = PixelCoding::of(destination, elementsPerPixel(destination));
    if (coding.mayBePacked() && channels() > 1)
        coding = PixelCoding::packed();
    const QImage image = decoded(*file());
    if (image.height() != shape()[0] || image.width() != shape()[1])
        throw InputError("the picture is damaged: it states two different sizes");
    const bool isDeep = image.depth() == 64;
    const std::int64_t full = isDeep ? 65535 : 255;
    const std::vector<std::string> tables =
        mapped(coding.channels, [&](const PixelCoding::Channel &channel) {
            return storedValues(channel.scalar, coding.normalised, full);
        });

    std::string row(shape()[1] * coding.bytes, '\0');
    BlobWriter writer(file()->label(), shape()[0] * std::ssize(row));
    for (int y = 0; y < image.height(); ++y) {
        const auto *deepLine = reinterpret_cast<const QRgba64 *>(image.constScanLine(y));
        const auto *line = reinterpret_cast<const QRgb *>(image.constScanLine(y));
        for (std::size_t c = 0; c < tables.size(); ++c) {
            const auto &[colour, scalar, offset] = coding.channels[c];
            const std::int64_t size = sizeOf(scalar);
            for (std::int64_t x = 0, width = image.width(); x < width; ++x) {
                const QRgba64 pixel = isDeep ? deepLine[x] : QRgba64::fromArgb32(line[x]);
                tables[c].copy(&row[x * coding.bytes + offset], size,
                               channelOf(pixel, colour, full) * size);
            }
        }
        writer.append(row);
    }
    return writer.finish(watcher);
}

} // namespace kwb
