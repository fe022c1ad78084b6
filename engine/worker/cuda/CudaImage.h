#pragma once

#include "worker/cuda/CudaDriver.h"

namespace kwb {

/// An image on a GPU: a CUDA array, or linear memory for the kind 1d-buffer. It owns the texture
/// and surface objects through which kernels use it.
class CudaImage : public DeviceBuffer
{
public:
    /// Throws a WorkError that names the cause if CUDA lacks the format, or the image is too large.
    CudaImage(const BufferPlan &plan, CUdevice device);
    ~CudaImage() override;
    CudaImage(const CudaImage &) = delete;
    CudaImage &operator=(const CudaImage &) = delete;

    const ImageLayout &layout() const { return m_layout; }
    /// A texture object with that sampler or, if there is no sampler, a surface object.
    std::uint64_t object(const std::optional<Sampler> &sampler) const;
    /// Throws if a texture read of floats, or else of integers, would return meaningless bits.
    void checkReadType(bool readsFloats) const;

    void write(std::int64_t offset, std::span<const char> bytes) override;
    void read(std::int64_t offset, std::span<char> bytes) const override;
    void clear() override;
    void copyFrom(const DeviceBuffer &sameSize) override;
    std::unique_ptr<DeviceBuffer> part(std::int64_t offset, std::int64_t bytes) override;
    /// A stored pointer to an image is its object, or null if it has no sampler and cannot be a
    /// surface.
    std::uint64_t deviceAddress() const override;

private:
    /// The copies between the array and host memory that together move a run of pixels. Their host
    /// pointers are left unset.
    std::vector<CUDA_MEMCPY3D> copiesFor(std::int64_t offset, std::size_t bytes) const;
    CUDA_RESOURCE_DESC resource() const;
    CUtexObject createTexture(const Sampler &sampler) const;
    CUsurfObject createSurface() const;

    std::string m_name;
    ImageLayout m_layout;
    std::optional<Sampler> m_plannedSampler;
    std::int64_t m_pixelBytes;
    Extent m_largestSurface{};
    std::unique_ptr<CUarray_st, CudaDeleter<cuArrayDestroy>> m_array;
    std::unique_ptr<CudaBuffer> m_linear;
    /// The objects that have been asked for so far. A surface object has no sampler.
    mutable std::vector<std::pair<std::optional<Sampler>, std::uint64_t>> m_objects;
};

} // namespace kwb
