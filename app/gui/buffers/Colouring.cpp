#include "gui/buffers/Colouring.h"

#include "common/model/Lists.h"
#include "control/formats/PixelCoding.h"
#include "gui/window/Theme.h"

#include <numeric>

namespace kwb {
namespace {

/// 256 colours that run evenly through `stops`.
QList<QRgb> rampThrough(const std::vector<QRgb> &stops)
{
    QList<QRgb> ramp;
    for (int level = 0; level < 256; ++level) {
        const double at = level / 255.0 * static_cast<double>(stops.size() - 1);
        const std::size_t stop = std::min(static_cast<std::size_t>(at), stops.size() - 2);
        const auto mixed = [&](int (*part)(QRgb)) {
            return qRound(std::lerp(part(stops[stop]), part(stops[stop + 1]),
                                    at - static_cast<double>(stop)));
        };
        ramp << qRgb(mixed(qRed), mixed(qGreen), mixed(qBlue));
    }
    return ramp;
}

Colouring heatColouring(const ShownBuffer &buffer)
{
    const int lanes = static_cast<int>(buffer.lanes().size());
    int value = buffer.look().lane.value_or(0);
    value = value < lanes * buffer.shape().elements ? value : 0;
    const Lane &lane = buffer.lanes()[value % lanes];
    // Dark blue through green to yellow. The brightness rises steadily, so the order of the colours
    // is the same for every reader.
    return {{{lane.scalar, value / lanes * buffer.facts().type.size + lane.offset,
              buffer.rangeOf({value % lanes}).value_or(ValueRange())}},
            rampThrough({0x30124f, 0x3a4f8c, 0x23908c, 0x62c660, 0xfae82a})};
}

Colouring pictureColouring(const ShownBuffer &buffer)
{
    std::vector<int> lanes(buffer.lanes().size());
    std::iota(lanes.begin(), lanes.end(), 0);
    const ValueRange range = buffer.rangeOf(lanes).value_or(ValueRange());
    const PixelScale scale =
        PixelScale::of(PixelCoding::of(destinationOf(buffer.plan()), buffer.shape().elements),
                       [&] { return std::max(-range.low, range.high); });
    const PixelCoding &coding = scale.coding;

    Colouring colouring;
    const Scalar scalar = coding.channels[0].scalar;
    // Many kernels keep levels from 0 to 255 in floats.
    const double white = isFloating(scalar) && range.high > 16 ? 255 : scale.white;
    colouring.note = QString("A channel is dark at 0, and brightest at %1.").arg(white);
    if (scalar == buffer.lanes()[0].scalar && (range.low < 0 || range.high > white))
        colouring.note += " Some values lie outside.";

    const auto add = [&](char colour) {
        const auto found =
            std::ranges::find(coding.channels, colour, &PixelCoding::Channel::colour);
        // A colour that the pixels lack has a range that no value reaches.
        constexpr double beyond = std::numeric_limits<double>::max();
        colouring.channels.push_back(found != coding.channels.end()
                                         ? TileChannel{found->scalar, found->offset, {0, white}}
                                         : TileChannel{Scalar::UChar, 0, {0, beyond}});
    };
    const auto alpha = std::ranges::find(coding.channels, 'a', &PixelCoding::Channel::colour) -
                       coding.channels.begin();
    const bool isInvisible = coding.has('a') && lanes.size() == coding.channels.size() &&
                             buffer.rangeOf({static_cast<int>(alpha)}) == ValueRange();
    if (isInvisible)
        colouring.note = "Alpha is 0 everywhere, and is ignored here.";
    for (const char colour : std::string_view(coding.has('y') ? "yyy" : "rgb"))
        add(colour);
    if (coding.has('a') && !isInvisible)
        add('a');
    return colouring;
}

} // namespace

Colouring Colouring::of(const ShownBuffer &buffer)
{
    return buffer.kind() == ViewKind::Picture ? pictureColouring(buffer) : heatColouring(buffer);
}

QImage Colouring::imageOf(const TileQuery &query, const TileAnswer &tile) const
{
    QImage::Format format = channels.size() == 3 ? QImage::Format_RGB888 : QImage::Format_RGBA8888;
    format = ramp.isEmpty() ? format : QImage::Format_Indexed8;
    QImage image(reinterpret_cast<const uchar *>(tile.levels.data()), query.columns, query.rows,
                 query.columns * std::ssize(channels), format);
    if (!ramp.isEmpty())
        image.setColorTable(ramp);
    return image.convertToFormat(QImage::Format_ARGB32_Premultiplied);
}

QStringList valueNames(const ShownBuffer &buffer)
{
    QStringList names;
    const std::int64_t elements = buffer.isInRows() ? buffer.shape().elements : 1;
    for (std::int64_t element = 0; element < elements; ++element) {
        for (const Lane &lane : buffer.lanes())
            names << (elements > 1 ? QString("channel %1").arg(element) : qt(lane.name));
    }
    return names;
}

} // namespace kwb
