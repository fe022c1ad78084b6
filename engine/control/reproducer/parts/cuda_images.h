// Creates CUDA arrays, and texture and surface objects.
#pragma once

#include "cuda_device.h"

#include <cstring>

/// A CUDA array or linear memory, which is filled and read like a buffer of its pixels.
struct Image {
    CUDA_RESOURCE_DESC resource;
    Layout type;
    Extent size; ///< z counts the layers of a layered array
    size_t count;
    size_t spare = 0;
    Bytes staged{};

    /// Collects the pixels, and sends them to the device when the last one has come.
    void write(size_t offset, const Bytes &bytes)
    {
        staged.replace(offset, bytes.size(), bytes);
        if (staged.size() == count * type.size)
            transfer(staged.data(), true);
    }

    void read(size_t offset, size_t bytes, void *into) const
    {
        Bytes pixels(count * type.size, '\0');
        transfer(pixels.data(), false);
        pixels.copy(static_cast<char *>(into), bytes, offset);
    }

    void transfer(char *pixels, bool toDevice) const
    {
        if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
            const auto &linear = resource.res.linear;
            return check(toDevice ? cuMemcpyHtoD(linear.devPtr, pixels, linear.sizeInBytes)
                                  : cuMemcpyDtoH(pixels, linear.devPtr, linear.sizeInBytes),
                         "cuMemcpy");
        }
        CUDA_MEMCPY3D copy{};
        copy.srcMemoryType = toDevice ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_ARRAY;
        copy.dstMemoryType = toDevice ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_HOST;
        copy.srcHost = copy.dstHost = pixels;
        copy.srcArray = copy.dstArray = resource.res.array.hArray;
        copy.WidthInBytes = copy.srcPitch = copy.dstPitch = size[0] * type.size;
        copy.Height = copy.srcHeight = copy.dstHeight = size[1];
        copy.Depth = size[2];
        check(cuMemcpy3D(&copy), "cuMemcpy3D", toDevice ? "launch-error" : "crash");
    }
};

/// An axis that the array lacks has the length 0.
inline Image allocateArray(CUarray_format format, unsigned channels, const Extent &size,
                           unsigned flags, const Layout &pixel)
{
    const CUDA_ARRAY3D_DESCRIPTOR descriptor{size[0], size[1], size[2], format, channels, flags};
    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    check(cuArray3DCreate(&resource.res.array.hArray, &descriptor), "cuArray3DCreate");
    const Extent sides{size[0], std::max<size_t>(size[1], 1), std::max<size_t>(size[2], 1)};
    return {resource, pixel, sides, sides[0] * sides[1] * sides[2]};
}

/// The memory behind a texture that tex1Dfetch reads.
inline Image allocateLinear(CUarray_format format, unsigned channels, size_t width,
                            const Layout &pixel)
{
    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {0, format, channels, width * pixel.size};
    check(cuMemAlloc(&resource.res.linear.devPtr, width * pixel.size), "cuMemAlloc");
    return {resource, pixel, {width, 1, 1}, width};
}

inline CUtexObject texture(const Image &image, const std::array<CUaddress_mode, 3> &addressing,
                           CUfilter_mode filter, unsigned flags)
{
    CUDA_TEXTURE_DESC settings{};
    std::memcpy(settings.addressMode, addressing.data(), sizeof settings.addressMode);
    settings.filterMode = filter;
    settings.flags = flags;
    CUtexObject object = 0;
    check(cuTexObjectCreate(&object, &image.resource, &settings, nullptr), "cuTexObjectCreate");
    return object;
}

inline CUsurfObject surface(const Image &image)
{
    CUsurfObject object = 0;
    check(cuSurfObjectCreate(&object, &image.resource), "cuSurfObjectCreate");
    return object;
}
