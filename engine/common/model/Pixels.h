#pragma once

#include "common/model/Image.h"

// The arithmetic and the notation of images and samplers. The parsers throw InputError.

namespace kwb {

/// How many numbers an image's size has. The layers of an array count as one dimension.
int dimensionsOf(ImageKind kind);
bool isArray(ImageKind kind);
int channelCount(ChannelOrder order);
/// The type of one stored pixel, such as uchar4.
DataType pixelType(const ImageFormat &format);
/// The type in which a kernel reads and writes the channels: float, int or uint.
Scalar accessType(const ImageFormat &format);

/// Every format that has a name, sorted by channel order.
std::vector<ImageFormat> allImageFormats();
/// The name of a format's channel type, such as "unorm8" or "float".
std::string channelTypeName(const ImageFormat &format);
/// OpenCL's numbers for the channel order and the channel type.
std::pair<unsigned, unsigned> openClCodes(const ImageFormat &format);
/// The name of a format, such as "rgba-unorm8" or "r-float".
std::string toText(const ImageFormat &format);
/// Reads the name of a format, or OpenCL's names for it, as in "CL_RGBA CL_UNORM_INT8".
ImageFormat parseImageFormat(std::string_view text);
/// Whether the text begins as the name of a format does, even if the rest is wrong.
bool looksLikeImageFormat(std::string_view text);

/// A sampler's settings, as in "linear, repeat, normalised".
std::string toText(const Sampler &sampler);
/// Reads settings that are separated by commas. A setting that is left out has its default.
Sampler parseSampler(std::string_view settings);

/// Describes an image, as in "2d image of 640 x 480, rgba-unorm8".
std::string toText(const ImageLayout &image);
/// The coordinates of the pixel that is stored at `index`.
Extent pixelAt(const ImageLayout &image, std::int64_t index);
/// Formats as many coordinates as the kind of image has, as in "(3, 7)".
std::string pixelText(ImageKind kind, const Extent &pixel);
/// Formats the position of an element: "(3, 7)" in an image, and "[42]" in a plain buffer.
std::string positionText(const std::optional<ImageLayout> &image, std::int64_t index);

} // namespace kwb
