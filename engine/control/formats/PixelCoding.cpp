#include "control/formats/PixelCoding.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

namespace kwb {
namespace {

std::string coloursOf(ChannelOrder order)
{
    switch (order) {
    case ChannelOrder::Rg:
    case ChannelOrder::Rgba:
    case ChannelOrder::Bgra:
    case ChannelOrder::Argb:
    case ChannelOrder::Abgr:
        return std::string(nameOf(order));
    case ChannelOrder::Srgba:
    case ChannelOrder::Sbgra:
        return std::string(nameOf(order)).substr(1);
    case ChannelOrder::Ra:
        return "ya";
    default:
        return "y";
    }
}

/// The usual order of channels, unless a struct's members are named after colours in another order.
std::string coloursOf(const std::vector<Lane> &lanes, std::int64_t values)
{
    const std::string usual = std::array{"y", "ya", "rgb", "rgba"}.at(values - 1);
    std::string initials;
    for (const Lane &lane : lanes)
        initials += lowered(lane.name.substr(0, 1));
    return std::ranges::is_permutation(initials, usual) ? initials : usual;
}

} // namespace

PixelCoding PixelCoding::of(const Destination &destination, std::int64_t elements)
{
    const std::vector<Lane> lanes = destination.type.lanes();
    const std::int64_t values = std::ssize(lanes) * elements;
    if (values < 1 || values > 4)
        throw InputError(
            "a pixel has 1 to 4 values, but in '{}' it would have {}, as {} of type {}",
            destination.buffer, values, countText(elements, "element"), destination.type.name);
    const std::string colours =
        destination.image ? coloursOf(destination.image->order) : coloursOf(lanes, values);
    PixelCoding coding{.bytes = destination.type.size * elements,
                       .normalised = destination.image && destination.image->normalised};
    for (std::int64_t element = 0; element < elements; ++element) {
        for (const Lane &lane : lanes)
            coding.channels.push_back({colours.at(coding.channels.size()), lane.scalar,
                                       element * destination.type.size + lane.offset});
    }
    return coding;
}

PixelCoding PixelCoding::packed()
{
    return of(DataType::fromScalar(Scalar::UChar), 4);
}

bool PixelCoding::mayBePacked() const
{
    return channels.size() == 1 && bytes == 4 && !isFloating(channels[0].scalar);
}

bool PixelCoding::has(char colour) const
{
    return contains(channels, colour, &Channel::colour);
}

PixelScale PixelScale::of(PixelCoding coding, const std::function<double()> &largest)
{
    const Scalar type = coding.channels[0].scalar;
    // Kernels keep bytes in signed types too, so those are read as unsigned, unless they are
    // normalised.
    for (PixelCoding::Channel &channel : coding.channels) {
        if (!coding.normalised &&
            (channel.scalar == Scalar::Char || channel.scalar == Scalar::Short))
            channel.scalar = channel.scalar == Scalar::Char ? Scalar::UChar : Scalar::UShort;
    }
    if (isFloating(type))
        return {std::move(coding)};
    const double highest = sizeOf(type) > 2 ? largest() : 0;
    if (coding.mayBePacked() && highest > 65535) {
        coding = PixelCoding::packed();
        // Packed colours whose highest byte is always zero have no alpha.
        if (highest < 0x1p24)
            coding.channels.pop_back();
        return {std::move(coding), 255};
    }
    const bool isDeep = sizeOf(type) == 2 || highest > 255;
    const double full = isDeep ? 65535 : 255;
    const double white = coding.normalised ? toDouble(largestOf(type)) : full;
    return {std::move(coding), white, isDeep};
}

} // namespace kwb
