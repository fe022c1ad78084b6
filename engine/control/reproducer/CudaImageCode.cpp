#include "control/reproducer/CudaImageCode.h"

#include "common/model/Pixels.h"
#include "common/model/SamplerAxes.h"
#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

std::string flagsCode(std::initializer_list<std::pair<bool, const char *>> flags)
{
    std::vector<std::string> names;
    for (const auto &[isSet, name] : flags) {
        if (isSet)
            names.emplace_back(name);
    }
    return names.empty() ? "0" : joined(names, " | ");
}

} // namespace

std::string cudaImageCode(const ImageLayout &image, bool isSurface, const std::string &pixelLayout)
{
    // The names are in the order of the enumeration Scalar. No image has 64-bit channels.
    static constexpr std::array formats = {"SIGNED_INT8",
                                           "UNSIGNED_INT8",
                                           "SIGNED_INT16",
                                           "UNSIGNED_INT16",
                                           "SIGNED_INT32",
                                           "UNSIGNED_INT32",
                                           "",
                                           "",
                                           "HALF",
                                           "FLOAT"};
    const auto &[kind, size, format] = image;
    const std::string channels =
        fmt::format("CU_AD_FORMAT_{}, {}", formats.at(static_cast<std::size_t>(format.channel)),
                    channelCount(format.order));
    if (kind == ImageKind::Image1dBuffer)
        return fmt::format("allocateLinear({}, {}, {})", channels, size[0], pixelLayout);
    const int dimensions = dimensionsOf(kind);
    const Extent sides =
        kind == ImageKind::Image1dArray
            ? Extent{size[0], 0, size[1]}
            : Extent{size[0], dimensions > 1 ? size[1] : 0, dimensions > 2 ? size[2] : 0};
    return fmt::format("allocateArray({}, {{{}, {}, {}}}, {}, {})", channels, sides[0], sides[1],
                       sides[2],
                       flagsCode({{isArray(kind), "CUDA_ARRAY3D_LAYERED"},
                                  {isSurface, "CUDA_ARRAY3D_SURFACE_LDST"}}),
                       pixelLayout);
}

std::string cudaObjectCode(const BufferPlan &image, const std::string &name, bool isTexture)
{
    if (!isTexture)
        return "surface(" + name + ")";
    // The names are in the order of the enumeration Addressing.
    static constexpr std::array modeNames = {"CLAMP", "CLAMP", "BORDER", "WRAP", "MIRROR"};
    const Sampler sampler = image.sampler.value_or(Sampler());
    const ImageLayout &layout = image.image.value();
    std::vector<std::string> modes;
    for (std::size_t axis = 0; axis < 3; ++axis)
        modes.push_back(std::string("CU_TR_ADDRESS_MODE_") +
                        modeNames.at(static_cast<std::size_t>(addressingAlong(sampler, axis))));
    return fmt::format(
        "texture({}, {{{}}}, CU_TR_FILTER_MODE_{}, {})", name, joined(modes, ", "),
        sampler.linear && layout.kind != ImageKind::Image1dBuffer ? "LINEAR" : "POINT",
        flagsCode({{accessType(layout.format) != Scalar::Float, "CU_TRSF_READ_AS_INTEGER"},
                   {sampler.normalisedCoordinates, "CU_TRSF_NORMALIZED_COORDINATES"},
                   {layout.format.order == ChannelOrder::Srgba, "CU_TRSF_SRGB"}}));
}

} // namespace kwb
