#pragma once

#include "common/model/DataType.h"

// An image is a buffer whose elements are pixels, stored row by row without gaps. OpenCL kernels
// take it as an image, and CUDA kernels as a texture or surface object.

namespace kwb {

enum class ImageKind { Image1d, Image1dBuffer, Image1dArray, Image2d, Image2dArray, Image3d };
template <>
inline constexpr std::array enumNames<ImageKind> = {"1d", "1d-buffer", "1d-array",
                                                    "2d", "2d-array",  "3d"};

/// Which channels a pixel has, in the order in which they are stored.
enum class ChannelOrder {
    R,
    A,
    Rg,
    Ra,
    Rgba,
    Bgra,
    Argb,
    Intensity,
    Luminance,
    Abgr,
    Srgba,
    Sbgra,
    Depth
};
template <>
inline constexpr std::array enumNames<ChannelOrder> = {
    "r",         "a",         "rg",   "ra",    "rgba",  "bgra", "argb",
    "intensity", "luminance", "abgr", "srgba", "sbgra", "depth"};

/// How the pixels of an image are stored.
struct ImageFormat {
    ChannelOrder order = ChannelOrder::Rgba;
    Scalar channel = Scalar::Float;
    /// The kernel reads an integer channel as a float in [0, 1], or in [-1, 1] if it is signed.
    bool normalised = false;

    bool operator==(const ImageFormat &) const = default;
};

/// The shape and the format of an image.
struct ImageLayout {
    ImageKind kind = ImageKind::Image2d;
    Extent size{1, 1, 1}; ///< in pixels; the number of layers follows an array's last dimension
    ImageFormat format;

    bool operator==(const ImageLayout &) const = default;
};

/// What a read outside an image returns. The names are those of OpenCL's CLK_ADDRESS_ modes.
enum class Addressing { None, ClampToEdge, Clamp, Repeat, MirroredRepeat };
template <>
inline constexpr std::array enumNames<Addressing> = {"none", "clamp-to-edge", "clamp", "repeat",
                                                     "mirrored-repeat"};

/// How a kernel reads an image: an OpenCL sampler, or the settings of a CUDA texture object.
struct Sampler {
    Addressing addressing = Addressing::ClampToEdge;
    bool linear = false;                ///< interpolates between neighbouring pixels
    bool normalisedCoordinates = false; ///< coordinates run from 0 to 1
    /// CUDA only: the addressing along y and z. An axis that is not listed follows the one before.
    std::vector<Addressing> laterAxes;

    bool operator==(const Sampler &) const = default;
};

} // namespace kwb
