#include "common/model/Pixels.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <algorithm>
#include <sstream>

namespace kwb {
namespace {

struct ChannelType {
    const char *name;
    std::string_view openClName; ///< in lower case, and without the prefix CL_
    unsigned openClCode;
    Scalar scalar;
    bool normalised = false;
};

constexpr std::array<ChannelType, 12> channelTypes{
    {{"unorm8", "unorm_int8", 0x10D2, Scalar::UChar, true},
     {"unorm16", "unorm_int16", 0x10D3, Scalar::UShort, true},
     {"snorm8", "snorm_int8", 0x10D0, Scalar::Char, true},
     {"snorm16", "snorm_int16", 0x10D1, Scalar::Short, true},
     {"uint8", "unsigned_int8", 0x10DA, Scalar::UChar},
     {"uint16", "unsigned_int16", 0x10DB, Scalar::UShort},
     {"uint32", "unsigned_int32", 0x10DC, Scalar::UInt},
     {"int8", "signed_int8", 0x10D7, Scalar::Char},
     {"int16", "signed_int16", 0x10D8, Scalar::Short},
     {"int32", "signed_int32", 0x10D9, Scalar::Int},
     {"half", "half_float", 0x10DD, Scalar::Half},
     {"float", "float", 0x10DE, Scalar::Float}}};

const ChannelType &channelTypeOf(const ImageFormat &format)
{
    for (const ChannelType &type : channelTypes) {
        if (type.scalar == format.channel && type.normalised == format.normalised)
            return type;
    }
    throw InputError("an image's channels cannot have the type {}", nameOf(format.channel));
}

std::string_view withoutOpenClPrefix(std::string_view word)
{
    word = trimmed(word);
    return word.substr(word.starts_with("cl_") ? 3 : 0);
}

} // namespace

int dimensionsOf(ImageKind kind)
{
    if (kind == ImageKind::Image1d || kind == ImageKind::Image1dBuffer)
        return 1;
    return kind == ImageKind::Image1dArray || kind == ImageKind::Image2d ? 2 : 3;
}

bool isArray(ImageKind kind)
{
    return kind == ImageKind::Image1dArray || kind == ImageKind::Image2dArray;
}

int channelCount(ChannelOrder order)
{
    using enum ChannelOrder;
    if (order == Rg || order == Ra)
        return 2;
    return contains(std::array{R, A, Intensity, Luminance, Depth}, order) ? 1 : 4;
}

DataType pixelType(const ImageFormat &format)
{
    const int channels = channelCount(format.order);
    const std::string width = channels == 1 ? "" : std::to_string(channels);
    return DataType::builtIn(std::string(nameOf(format.channel)) + width, Api::OpenCl).value();
}

Scalar accessType(const ImageFormat &format)
{
    if (format.normalised || isFloating(format.channel))
        return Scalar::Float;
    return fits(format.channel, std::int64_t{-1}) ? Scalar::Int : Scalar::UInt;
}

std::vector<ImageFormat> allImageFormats()
{
    std::vector<ImageFormat> all;
    for (std::size_t order = 0; order < enumNames<ChannelOrder>.size(); ++order) {
        for (const ChannelType &type : channelTypes)
            all.push_back({static_cast<ChannelOrder>(order), type.scalar, type.normalised});
    }
    return all;
}

std::string channelTypeName(const ImageFormat &format)
{
    return channelTypeOf(format).name;
}

std::pair<unsigned, unsigned> openClCodes(const ImageFormat &format)
{
    constexpr std::array orders{0x10B0U, 0x10B1U, 0x10B2U, 0x10B3U, 0x10B5U, 0x10B6U, 0x10B7U,
                                0x10B8U, 0x10B9U, 0x10C3U, 0x10C1U, 0x10C2U, 0x10BDU};
    static_assert(orders.size() == enumNames<ChannelOrder>.size());
    return {orders.at(static_cast<std::size_t>(format.order)), channelTypeOf(format).openClCode};
}

std::string toText(const ImageFormat &format)
{
    return fmt::format("{}-{}", nameOf(format.order), channelTypeName(format));
}

ImageFormat parseImageFormat(std::string_view text)
{
    const std::string lower = lowered(trimmed(text));
    const std::string_view words = lower;
    const std::size_t gap = words.find_first_of("-, ");
    if (gap == words.npos)
        throw InputError("'{}' is not an image format; write a channel order and a channel type, "
                         "as in rgba-unorm8 or r-float",
                         text);
    const std::string_view orderName = withoutOpenClPrefix(words.substr(0, gap));
    const auto order = fromName<ChannelOrder>(orderName);
    if (!order)
        throw InputError("the image format '{}' is not supported; the channel orders are {}{}",
                         text, joined(allNames<ChannelOrder>(), ", "),
                         orderName == "rgb" ? ". Use rgba for three colours" : "");
    const std::string_view typeName = withoutOpenClPrefix(words.substr(gap + 1));
    for (const ChannelType &type : channelTypes) {
        if (typeName == type.name || typeName == type.openClName)
            return {*order, type.scalar, type.normalised};
    }
    throw InputError("the image format '{}' is not supported; the channel types are {}", text,
                     joined(namesOf(channelTypes), ", "));
}

bool looksLikeImageFormat(std::string_view text)
{
    const std::string lower = lowered(trimmed(text));
    // The order may be followed by a hyphen and a word, or wrongly by a number, as in "rgba8".
    const std::size_t end = lower.find_first_of("-0123456789");
    const std::string order = lower.substr(0, end);
    const bool isOrder = order == "rgb" || order == "bgr" || fromName<ChannelOrder>(order);
    const bool mayBeExpression =
        order.size() < 3 && (end == lower.npos || lower[end] != '-' || lower[end + 1] < 'a');
    return lower.starts_with("cl_") || (isOrder && !mayBeExpression);
}

std::string toText(const Sampler &sampler)
{
    std::string text =
        fmt::format("{}, {}", sampler.linear ? "linear" : "nearest", nameOf(sampler.addressing));
    for (const Addressing addressing : sampler.laterAxes)
        text += fmt::format(", {}", nameOf(addressing));
    return text + (sampler.normalisedCoordinates ? ", normalised" : "");
}

Sampler parseSampler(std::string_view settings)
{
    Sampler sampler;
    std::vector<Addressing> modes;
    std::vector<std::string> filters;
    std::istringstream list(lowered(trimmed(settings)));
    for (std::string item; std::getline(list, item, ',');) {
        std::ranges::replace(item, '_', '-');
        const std::string_view word = trimmed(item);
        if (const auto addressing = fromName<Addressing>(word))
            modes.push_back(*addressing);
        else if (word == "linear" || word == "nearest")
            filters.emplace_back(word);
        else if (word == "normalised" || word == "normalized")
            sampler.normalisedCoordinates = true;
        else
            throw InputError("'{}' is not a setting of a sampler; the settings are nearest, "
                             "linear, normalised, {}",
                             word, joined(allNames<Addressing>(), ", "));
    }
    if (filters.size() > 1)
        throw InputError("a sampler has one filter, either nearest or linear");
    if (modes.size() > 3)
        throw InputError("a sampler has at most one addressing mode for each of x, y and z");
    const auto wraps = [](Addressing mode) { return mode >= Addressing::Repeat; };
    if (!sampler.normalisedCoordinates && std::ranges::any_of(modes, wraps))
        throw InputError("repeat and mirrored-repeat work only with coordinates from 0 to 1, so "
                         "add the setting normalised");
    sampler.linear = contains(filters, "linear");
    if (!modes.empty())
        sampler.addressing = modes[0];
    if (std::ranges::count(modes, sampler.addressing) < std::ssize(modes))
        sampler.laterAxes.assign(modes.begin() + 1, modes.end());
    return sampler;
}

std::string toText(const ImageLayout &image)
{
    return fmt::format("{} image of {}, {}", nameOf(image.kind),
                       extentText(image.size, dimensionsOf(image.kind)), toText(image.format));
}

Extent pixelAt(const ImageLayout &image, std::int64_t index)
{
    const Extent &size = image.size;
    return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

std::string pixelText(ImageKind kind, const Extent &pixel)
{
    std::string text = '(' + std::to_string(pixel[0]);
    for (int d = 1; d < dimensionsOf(kind); ++d)
        text += ", " + std::to_string(pixel.at(d));
    return text + ')';
}

std::string positionText(const std::optional<ImageLayout> &image, std::int64_t index)
{
    return image ? pixelText(image->kind, pixelAt(*image, index)) : fmt::format("[{}]", index);
}

} // namespace kwb
