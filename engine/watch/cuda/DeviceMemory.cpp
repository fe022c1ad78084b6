#include "watch/cuda/DeviceMemory.h"

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

/// What the driver says about an address. All members stay zero for one that it does not know.
struct PointerFacts {
    unsigned memoryType = 0;
    CUdeviceptr devicePointer = 0;
    unsigned isManaged = 0;
    int device = 0;
    CUdeviceptr rangeStart = 0;
    std::size_t rangeBytes = 0;
    CUdeviceptr mappingStart = 0;
    std::size_t mappingBytes = 0;

    explicit PointerFacts(CUdeviceptr pointer)
    {
        std::array names = {
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,       CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
            CU_POINTER_ATTRIBUTE_IS_MANAGED,        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,  CU_POINTER_ATTRIBUTE_RANGE_SIZE,
            CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
        std::array<void *, names.size()> values = {&memoryType,   &devicePointer, &isManaged,
                                                   &device,       &rangeStart,    &rangeBytes,
                                                   &mappingStart, &mappingBytes};
        cuPointerGetAttributes(names.size(), names.data(), values.data(), pointer);
    }

    bool isMapped() const { return memoryType != 0 && devicePointer != 0 && mappingBytes != 0; }
};

int channelBytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        throw CannotSave("it may use a texture of a packed or compressed format");
    }
}

Textures::Description describePixels(const CUDA_RESOURCE_DESC &resource)
{
    CUDA_ARRAY3D_DESCRIPTOR shape{};
    CUDA_MEMCPY3D copy{};
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    ImageKind kind = ImageKind::Image2d;
    if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
        copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = resource.res.array.hArray;
        requireCuda(cuArray3DGetDescriptor(&shape, copy.srcArray), "describe a texture");
        if ((shape.Flags & CUDA_ARRAY3D_CUBEMAP) != 0)
            throw CannotSave("it may use a cube map");
        if ((shape.Flags & CUDA_ARRAY3D_LAYERED) != 0)
            kind = shape.Height == 0 ? ImageKind::Image1dArray : ImageKind::Image2dArray;
        else if (shape.Depth != 0 || shape.Height == 0)
            kind = shape.Depth != 0 ? ImageKind::Image3d : ImageKind::Image1d;
    } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
        const auto &rows = resource.res.pitch2D;
        shape = {rows.width, rows.height, 0, rows.format, rows.numChannels, 0};
        copy.srcDevice = rows.devPtr;
        copy.srcPitch = rows.pitchInBytes;
        copy.srcHeight = rows.height;
    } else if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
        const auto &line = resource.res.linear;
        const std::size_t pixelBytes = std::size_t{line.numChannels} * channelBytes(line.format);
        shape = {line.sizeInBytes / pixelBytes, 0, 0, line.format, line.numChannels, 0};
        copy.srcDevice = line.devPtr;
        kind = ImageKind::Image1dBuffer;
    } else {
        throw CannotSave("it may use a texture with mipmaps");
    }
    copy.WidthInBytes = shape.Width * shape.NumChannels * channelBytes(shape.Format);
    copy.Height = std::max<std::size_t>(shape.Height, 1);
    copy.Depth = std::max<std::size_t>(shape.Depth, 1);
    Extent size{std::int64_t(shape.Width), std::int64_t(copy.Height), std::int64_t(copy.Depth)};
    if (kind == ImageKind::Image1dArray)
        std::swap(size[1], size[2]);
    // Kernels may write the memory behind a texture through a pointer, unseen.
    return {{0, std::int64_t(copy.WidthInBytes * copy.Height * copy.Depth), true, copy},
            {kind, size, shape.NumChannels, static_cast<unsigned>(shape.Format)}};
}

Sampler samplerOf(const CUDA_TEXTURE_DESC &settings)
{
    constexpr std::array modes = {Addressing::Repeat, Addressing::ClampToEdge,
                                  Addressing::MirroredRepeat, Addressing::Clamp};
    const bool isNormalised = (settings.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
    const auto along = [&](int axis) {
        // CUDA repeats only normalised coordinates, and clamps the others.
        const Addressing mode = modes[settings.addressMode[axis] % modes.size()];
        return isNormalised || mode == Addressing::Clamp ? mode : Addressing::ClampToEdge;
    };
    return {along(0),
            settings.filterMode == CU_TR_FILTER_MODE_LINEAR,
            isNormalised,
            {along(1), along(2)}};
}

} // namespace

std::optional<SourceRange> allocationAt(CUdeviceptr pointer, CUdevice device)
{
    const PointerFacts facts(pointer);
    const bool isOnHost = facts.isManaged != 0 || facts.memoryType == CU_MEMORYTYPE_HOST;
    if (facts.memoryType == 0 || facts.rangeBytes == 0)
        return std::nullopt;
    if (!isOnHost && facts.device != device)
        throw CannotSave("it uses the memory of another GPU");
    if (facts.devicePointer != pointer)
        return std::nullopt;
    CUdeviceptr start = facts.rangeStart;
    CUdeviceptr end = start + facts.rangeBytes;
    // A range that the program has reserved may be mapped only in parts.
    if (!isOnHost && facts.mappingBytes < facts.rangeBytes) {
        if (!facts.isMapped())
            return std::nullopt;
        CUdeviceptr low = facts.mappingStart;
        CUdeviceptr high = low + facts.mappingBytes;
        while (low > start && PointerFacts(low - 1).isMapped())
            low -= PointerFacts(low - 1).mappingBytes;
        while (high < end && PointerFacts(high).isMapped())
            high += PointerFacts(high).mappingBytes;
        start = std::max(start, low);
        end = std::min(end, high);
    }
    return SourceRange{start, static_cast<std::int64_t>(end - start), isOnHost};
}

void Allocations::added(CUdeviceptr start, std::size_t bytes)
{
    if (start == 0 || bytes == 0)
        return;
    const std::scoped_lock lock(m_mutex);
    auto first = m_endsByStart.lower_bound(start);
    if (first != m_endsByStart.begin() && std::prev(first)->second > start)
        --first;
    m_endsByStart.erase(first, m_endsByStart.lower_bound(start + bytes));
    m_endsByStart[start] = start + bytes;
    ++m_version;
}

void Allocations::removed(CUdeviceptr start)
{
    const std::scoped_lock lock(m_mutex);
    m_version += m_endsByStart.erase(start);
}

bool Allocations::list(std::uint64_t &version, std::vector<Entry> &entries)
{
    const std::scoped_lock lock(m_mutex);
    if (std::exchange(version, m_version) == m_version)
        return false;
    entries.clear();
    for (const auto &[start, end] : m_endsByStart)
        entries.push_back({start, end});
    return true;
}

void Textures::created(CUcontext context, std::uint64_t handle, const CUDA_RESOURCE_DESC &resource,
                       const CUDA_TEXTURE_DESC *settings)
{
    Description description;
    try {
        description = describePixels(resource);
    } catch (const CannotSave &error) {
        description.whyNotSaveable = error.what();
    }
    if (settings) {
        description.image.sampler = samplerOf(*settings);
        description.image.readsAsFloat = (settings->flags & CU_TRSF_READ_AS_INTEGER) == 0;
    }
    const std::scoped_lock lock(m_mutex);
    m_objects[{context, handle}] = description;
}

void Textures::destroyed(CUcontext context, std::uint64_t handle)
{
    const std::scoped_lock lock(m_mutex);
    m_objects.erase({context, handle});
}

void Textures::freed(CUcontext context, CUarray array)
{
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_objects, [&](const auto &entry) {
        const std::optional<CUDA_MEMCPY3D> &pixels = entry.second.source.pixels;
        return array ? pixels && pixels->srcArray == array : entry.first.first == context;
    });
}

std::optional<Textures::Description> Textures::find(CUcontext context, std::uint64_t handle)
{
    const std::scoped_lock lock(m_mutex);
    const auto found = m_objects.find({context, handle});
    return found == m_objects.end() ? std::nullopt : std::optional(found->second);
}

} // namespace kwb
