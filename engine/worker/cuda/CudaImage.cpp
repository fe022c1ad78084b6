#include "worker/cuda/CudaImage.h"

#include "common/model/ImageBoxes.h"
#include "common/model/Pixels.h"
#include "common/model/SamplerAxes.h"
#include "common/model/Text.h"
#include "worker/execution/WorkError.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

CUarray_format arrayFormat(Scalar channel)
{
    switch (channel) {
    case Scalar::Char:
        return CU_AD_FORMAT_SIGNED_INT8;
    case Scalar::UChar:
        return CU_AD_FORMAT_UNSIGNED_INT8;
    case Scalar::Short:
        return CU_AD_FORMAT_SIGNED_INT16;
    case Scalar::UShort:
        return CU_AD_FORMAT_UNSIGNED_INT16;
    case Scalar::Int:
        return CU_AD_FORMAT_SIGNED_INT32;
    case Scalar::UInt:
        return CU_AD_FORMAT_UNSIGNED_INT32;
    case Scalar::Half:
        return CU_AD_FORMAT_HALF;
    default:
        return CU_AD_FORMAT_FLOAT;
    }
}

CUaddress_mode addressMode(Addressing addressing)
{
    switch (addressing) {
    case Addressing::Clamp:
        return CU_TR_ADDRESS_MODE_BORDER;
    case Addressing::Repeat:
        return CU_TR_ADDRESS_MODE_WRAP;
    case Addressing::MirroredRepeat:
        return CU_TR_ADDRESS_MODE_MIRROR;
    default:
        return CU_TR_ADDRESS_MODE_CLAMP;
    }
}

using SizeAttributes = std::vector<CUdevice_attribute>;

SizeAttributes textureLimits(ImageKind kind)
{
    static const std::array<SizeAttributes, enumNames<ImageKind>.size()> byKind = {
        {{CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH}}};
    return byKind.at(static_cast<std::size_t>(kind));
}

SizeAttributes surfaceLimits(ImageKind kind)
{
    static const std::array<SizeAttributes, enumNames<ImageKind>.size()> byKind = {
        {{CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH},
         {},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS},
         {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT,
          CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH}}};
    return byKind.at(static_cast<std::size_t>(kind));
}

Extent largestSize(const SizeAttributes &attributes, CUdevice device)
{
    Extent size{1, 1, 1};
    for (std::size_t axis = 0; axis < attributes.size(); ++axis) {
        int value = 0;
        check(cuDeviceGetAttribute(&value, attributes[axis], device), "Querying the GPU");
        size[axis] = value;
    }
    return size;
}

bool fitsInside(const Extent &size, const Extent &largest)
{
    return std::ranges::equal(size, largest, std::less_equal());
}

WorkError imageTooLarge(const std::string &name, const ImageLayout &layout, const Extent &largest,
                        std::string_view use)
{
    return {Status::OutOfMemory,
            fmt::format("'{}' is a {}, but the GPU's largest {} of that kind has {} pixels.", name,
                        toText(layout), use, extentText(largest, dimensionsOf(layout.kind))),
            "Use a smaller n, or a smaller image."};
}

/// CUDA counts the layers of a one-dimensional array along z.
Extent inArrayAxes(const Extent &extent, ImageKind kind)
{
    return kind == ImageKind::Image1dArray ? Extent{extent[0], extent[2], extent[1]} : extent;
}

} // namespace

CudaImage::CudaImage(const BufferPlan &plan, CUdevice device)
    : m_name(plan.name), m_layout(plan.image.value()), m_plannedSampler(plan.sampler),
      m_pixelBytes(pixelType(m_layout.format).size),
      m_largestSurface(largestSize(surfaceLimits(m_layout.kind), device))
{
    using enum ChannelOrder;
    const auto &[kind, size, format] = m_layout;
    if (format.order != R && format.order != Rg && format.order != Rgba && format.order != Srgba)
        throw WorkError(Status::LaunchError,
                        fmt::format("'{}' has the format {}, which CUDA does not support.", m_name,
                                    toText(format)),
                        "Use a format whose channels are r, rg, rgba or srgba.");
    if (const Extent largest = largestSize(textureLimits(kind), device); !fitsInside(size, largest))
        throw imageTooLarge(m_name, m_layout, largest, "texture");
    if (kind == ImageKind::Image1dBuffer) {
        m_linear = std::make_unique<CudaBuffer>(size[0] * m_pixelBytes);
        return;
    }

    // An axis that the kind of image lacks has the length 0.
    const Extent sides = inArrayAxes(size, kind);
    CUDA_ARRAY3D_DESCRIPTOR descriptor{};
    descriptor.Width = sides[0];
    descriptor.Height = kind >= ImageKind::Image2d ? sides[1] : 0;
    descriptor.Depth = isArray(kind) || kind == ImageKind::Image3d ? sides[2] : 0;
    descriptor.Format = arrayFormat(format.channel);
    descriptor.NumChannels = channelCount(format.order);
    descriptor.Flags = (isArray(kind) ? CUDA_ARRAY3D_LAYERED : 0) |
                       (fitsInside(size, m_largestSurface) ? CUDA_ARRAY3D_SURFACE_LDST : 0);
    CUarray array = nullptr;
    check(cuArray3DCreate(&array, &descriptor), "Allocating the image '" + m_name + "'");
    m_array.reset(array);
}

CudaImage::~CudaImage()
{
    for (const auto &[sampler, handle] : m_objects) {
        if (sampler)
            cuTexObjectDestroy(handle);
        else
            cuSurfObjectDestroy(handle);
    }
}

CUDA_RESOURCE_DESC CudaImage::resource() const
{
    CUDA_RESOURCE_DESC description{};
    description.resType = m_array ? CU_RESOURCE_TYPE_ARRAY : CU_RESOURCE_TYPE_LINEAR;
    if (m_array)
        description.res.array.hArray = m_array.get();
    else
        description.res.linear = {*m_linear->address(), arrayFormat(m_layout.format.channel),
                                  static_cast<unsigned>(channelCount(m_layout.format.order)),
                                  static_cast<std::size_t>(m_layout.size[0] * m_pixelBytes)};
    return description;
}

CUtexObject CudaImage::createTexture(const Sampler &sampler) const
{
    const ImageFormat &format = m_layout.format;
    const bool givesIntegers = accessType(format) != Scalar::Float;
    if (sampler.linear && givesIntegers && m_array)
        throw WorkError(Status::LaunchError,
                        fmt::format("'{}' has the format {}, whose integers a linear sampler "
                                    "cannot interpolate.",
                                    m_name, toText(format)),
                        "Use the sampler setting nearest, or a normalised or a float format.");
    CUDA_TEXTURE_DESC texture{};
    for (std::size_t axis = 0; axis < 3; ++axis)
        texture.addressMode[axis] = addressMode(addressingAlong(sampler, axis));
    texture.filterMode =
        sampler.linear && m_array ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    texture.flags = (givesIntegers ? CU_TRSF_READ_AS_INTEGER : 0) |
                    (sampler.normalisedCoordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                    (format.order == ChannelOrder::Srgba ? CU_TRSF_SRGB : 0);
    const CUDA_RESOURCE_DESC pixels = resource();
    CUtexObject handle = 0;
    check(cuTexObjectCreate(&handle, &pixels, &texture, nullptr),
          "Making a texture of '" + m_name + "'");
    return handle;
}

CUsurfObject CudaImage::createSurface() const
{
    if (!m_array)
        throw WorkError(
            Status::LaunchError,
            fmt::format("'{}' is a 1d-buffer image, which cannot be a surface.", m_name),
            "Make it a 1d image. If it is meant as a texture, give it a sampler.");
    if (!fitsInside(m_layout.size, m_largestSurface))
        throw imageTooLarge(m_name, m_layout, m_largestSurface, "surface");
    const CUDA_RESOURCE_DESC pixels = resource();
    CUsurfObject handle = 0;
    check(cuSurfObjectCreate(&handle, &pixels), "Making a surface of '" + m_name + "'");
    return handle;
}

std::uint64_t CudaImage::object(const std::optional<Sampler> &sampler) const
{
    for (const auto &[known, handle] : m_objects) {
        if (known == sampler)
            return handle;
    }
    return m_objects.emplace_back(sampler, sampler ? createTexture(*sampler) : createSurface())
        .second;
}

std::uint64_t CudaImage::deviceAddress() const
{
    const bool canBeSurface = m_array && fitsInside(m_layout.size, m_largestSurface);
    return m_plannedSampler || canBeSurface ? object(m_plannedSampler) : 0;
}

void CudaImage::checkReadType(bool readsFloats) const
{
    // Programs do read the bits of a 32-bit channel as the other type.
    const ImageFormat &format = m_layout.format;
    if (sizeOf(format.channel) == 4 || readsFloats == (accessType(format) == Scalar::Float))
        return;
    throw WorkError(Status::LaunchError,
                    fmt::format("The kernel reads {} from '{}', but the format {} gives {}.",
                                readsFloats ? "floats" : "integers", m_name, toText(format),
                                readsFloats ? "integers" : "floats"),
                    readsFloats ? "Use a normalised format, such as unorm8, or a float format."
                                : "Use an integer format, such as uint8.");
}

std::vector<CUDA_MEMCPY3D> CudaImage::copiesFor(std::int64_t offset, std::size_t bytes) const
{
    std::vector<CUDA_MEMCPY3D> copies;
    for (const ImageBox &box : boxesOf(m_layout, offset / m_pixelBytes,
                                       static_cast<std::int64_t>(bytes) / m_pixelBytes)) {
        const Extent origin = inArrayAxes(box.origin, m_layout.kind);
        const Extent size = inArrayAxes(box.size, m_layout.kind);
        CUDA_MEMCPY3D &copy = copies.emplace_back();
        copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = copy.dstArray = m_array.get();
        copy.srcXInBytes = copy.dstXInBytes = origin[0] * m_pixelBytes;
        copy.srcY = copy.dstY = origin[1];
        copy.srcZ = copy.dstZ = origin[2];
        copy.WidthInBytes = copy.srcPitch = copy.dstPitch = size[0] * m_pixelBytes;
        copy.Height = copy.srcHeight = copy.dstHeight = size[1];
        copy.Depth = size[2];
    }
    return copies;
}

void CudaImage::write(std::int64_t offset, std::span<const char> bytes)
{
    if (m_linear)
        return m_linear->write(offset, bytes);
    for (CUDA_MEMCPY3D &copy : copiesFor(offset, bytes.size())) {
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = bytes.data();
        copy.srcXInBytes = copy.srcY = copy.srcZ = 0;
        checkAndWait(cuMemcpy3D(&copy), "Writing an image");
        bytes = bytes.subspan(copy.WidthInBytes * copy.Height * copy.Depth);
    }
}

void CudaImage::read(std::int64_t offset, std::span<char> bytes) const
{
    if (m_linear)
        return m_linear->read(offset, bytes);
    for (CUDA_MEMCPY3D &copy : copiesFor(offset, bytes.size())) {
        copy.dstMemoryType = CU_MEMORYTYPE_HOST;
        copy.dstHost = bytes.data();
        copy.dstXInBytes = copy.dstY = copy.dstZ = 0;
        check(cuMemcpy3D(&copy), "Reading an image");
        bytes = bytes.subspan(copy.WidthInBytes * copy.Height * copy.Depth);
    }
}

void CudaImage::clear()
{
    constexpr std::int64_t blockBytes = std::int64_t{4} << 20;
    const std::int64_t bytes = volume(m_layout.size) * m_pixelBytes;
    const std::vector<char> zeros(std::min(bytes, blockBytes));
    for (std::int64_t offset = 0; offset < bytes; offset += blockBytes)
        write(offset, std::span(zeros).first(std::min(blockBytes, bytes - offset)));
}

void CudaImage::copyFrom(const DeviceBuffer &sameSize)
{
    const auto &source = static_cast<const CudaImage &>(sameSize);
    if (m_linear)
        return m_linear->copyFrom(*source.m_linear);
    for (CUDA_MEMCPY3D &copy : copiesFor(0, volume(m_layout.size) * m_pixelBytes)) {
        copy.srcArray = source.m_array.get();
        checkAndWait(cuMemcpy3D(&copy), "Copying an image");
    }
}

std::unique_ptr<DeviceBuffer> CudaImage::part(std::int64_t /*offset*/, std::int64_t /*bytes*/)
{
    throw WorkError(Status::LaunchError, "'" + m_name + "' is an image, which has no parts.",
                    "Pass the whole image.");
}

} // namespace kwb
