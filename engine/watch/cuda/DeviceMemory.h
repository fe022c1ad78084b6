#pragma once

#include "watch/cuda/CudaCalls.h"

namespace kwb {

/// Memory that a launch can reach: an allocation, a variable, or the pixels behind a texture.
struct SourceRange {
    CUdeviceptr address = 0; ///< 0 for a CUDA array
    std::int64_t bytes = 0;
    bool isVolatile = false; ///< the host can change it without a call of CUDA
    /// For pixels: how to read them. The destination is left open.
    std::optional<CUDA_MEMCPY3D> pixels;

    bool contains(CUdeviceptr pointer) const
    {
        return !pixels && pointer >= address && pointer - address < CUdeviceptr(bytes);
    }
    /// Identifies the memory while it is allocated.
    std::pair<std::uint64_t, std::int64_t> key() const
    {
        return {pixels ? ~(pixels->srcDevice | reinterpret_cast<std::uint64_t>(pixels->srcArray))
                       : address,
                bytes};
    }
};

/// Whether a value lies where the driver puts allocations. The test is much quicker than asking.
inline bool mayBeAddress(std::uint64_t value)
{
    return value >> 33 != 0 && value >> 48 == 0;
}

/// The allocation that holds an address, if the current context can read it. Throws CannotSave if
/// the allocation is on another GPU.
std::optional<SourceRange> allocationAt(CUdeviceptr pointer, CUdevice device);

/// The memory that the program has allocated, into which its stored pointers may lead. An entry may
/// outlive its memory, so allocationAt() has the last word.
class Allocations
{
public:
    /// An allocation, as the copy kernel (scan.h) reads it.
    struct Entry {
        CUdeviceptr start = 0;
        CUdeviceptr end = 0;
        std::uint64_t search = 0;
    };

    void added(CUdeviceptr start, std::size_t bytes);
    void removed(CUdeviceptr start);
    /// Lists the allocations by address, unless they are still as they were at `version`. Returns
    /// whether it has, and updates `version`.
    bool list(std::uint64_t &version, std::vector<Entry> &entries);

private:
    std::mutex m_mutex;
    std::map<CUdeviceptr, CUdeviceptr> m_endsByStart;
    std::uint64_t m_version = 0;
};

/// The program's texture and surface objects.
class Textures
{
public:
    /// The pixels and the settings of an object.
    struct Description {
        SourceRange source;
        ImageRecord image;
        std::string whyNotSaveable;
    };

    /// `settings` is null for a surface.
    void created(CUcontext context, std::uint64_t handle, const CUDA_RESOURCE_DESC &resource,
                 const CUDA_TEXTURE_DESC *settings);
    void destroyed(CUcontext context, std::uint64_t handle);
    /// Forgets the objects whose pixels are freed, or with null all those of a context.
    void freed(CUcontext context, CUarray array);
    std::optional<Description> find(CUcontext context, std::uint64_t handle);

private:
    std::mutex m_mutex;
    std::map<std::pair<CUcontext, std::uint64_t>, Description> m_objects;
};

} // namespace kwb
