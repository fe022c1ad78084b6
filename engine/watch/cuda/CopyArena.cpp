#include "watch/cuda/CopyArena.h"

#include <algorithm>

namespace kwb {
namespace {

std::size_t roundedUp(std::size_t bytes, std::size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

std::size_t roomFor(const SourceRange &source)
{
    return roundedUp(source.bytes, 512);
}

} // namespace

bool CopyArena::contains(CUdeviceptr pointer) const
{
    return std::ranges::any_of(
        m_slabs, [&](const Slab &slab) { return pointer - slab.address < slab.bytes; });
}

std::vector<CopyArena::Copy *> CopyArena::placesFor(std::span<const SourceRange> sources)
{
    std::size_t all = 0;
    std::size_t missing = 0;
    for (const SourceRange &source : sources) {
        all += roomFor(source);
        missing += m_copies.contains(source.key()) ? 0 : roomFor(source);
    }
    if (missing > (m_slabs.empty() ? 0 : m_slabs.back().bytes - m_slabs.back().used)) {
        std::size_t free = 0;
        std::size_t total = 0;
        requireCuda(cuMemGetInfo(&free, &total), "measure the free memory");
        if (bytes() + missing > (free + bytes()) / 4) {
            free += bytes();
            missing = all;
            clear();
        }
        if (missing > free / 10 * 9)
            throw CannotSave("the device has no room for a copy of its data");
        // Slabs grow, so that few handles stay open.
        addSlab(std::max({missing, std::min(bytes(), free / 4), std::size_t{32} << 20}));
    }

    std::vector<Copy *> places;
    for (const SourceRange &source : sources) {
        const auto [entry, isNew] = m_copies.try_emplace(source.key());
        if (isNew) {
            Slab &slab = m_slabs.back();
            entry->second = {slab.address + slab.used, m_slabs.size() - 1};
            slab.used += roomFor(source);
        }
        places.push_back(&entry->second);
    }
    return places;
}

void CopyArena::addSlab(std::size_t bytes)
{
    CUmemAllocationProp kind{};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, m_device};
    std::size_t unit = 0;
    requireCuda(cuMemGetAllocationGranularity(&unit, &kind, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED),
                "allocate shareable memory");
    Slab slab{0, roundedUp(bytes, unit)};
    CUmemGenericAllocationHandle memory = 0;
    requireCuda(cuMemCreate(&memory, slab.bytes, &kind, 0), "allocate a copy of its data");
    if (SystemHandle handle = 0;
        cuMemExportToShareableHandle(&handle, memory, kind.requestedHandleTypes, 0) == CUDA_SUCCESS)
        slab.exported = handle;
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const bool isMapped = cuMemAddressReserve(&slab.address, slab.bytes, 0, 0, 0) == CUDA_SUCCESS &&
                          cuMemMap(slab.address, slab.bytes, 0, memory, 0) == CUDA_SUCCESS &&
                          cuMemSetAccess(slab.address, slab.bytes, &access, 1) == CUDA_SUCCESS;
    cuMemRelease(memory); // The mapping keeps the memory.
    m_slabs.push_back(slab);
    m_bytes += slab.bytes;
    if (!isMapped) {
        clear();
        throw CannotSave("the driver could not map a copy of its data");
    }
}

void CopyArena::clear()
{
    for (const Slab &slab : m_slabs) {
        cuMemUnmap(slab.address, slab.bytes);
        cuMemAddressFree(slab.address, slab.bytes);
        if (slab.exported)
            closeHandle(*slab.exported);
    }
    m_slabs.clear();
    m_bytes = 0;
    m_copies.clear();
}

void CopyArena::rescue(Reporter &reporter, std::span<Copy *const> copies,
                       std::span<const RegionRecord> regions) const
{
    const std::filesystem::path receipt = reporter.folder() / reporter.newFileName();
    std::vector<std::string> command{reporter.control().rescueProgram.data(),
                                     std::to_string(m_device), receipt};
    std::vector<SystemHandle> handles;
    for (std::size_t i = 0; i < copies.size(); ++i) {
        const Slab &slab = m_slabs[copies[i]->slab];
        handles.push_back(slab.exported.value_or(-1));
        command.insert(command.end(), {std::to_string(handles.back()), std::to_string(slab.bytes),
                                       std::to_string(copies[i]->address - slab.address),
                                       reporter.folder() / regions[i].file});
    }
    runHelper(command, handles, cudaInjectionVariable);
    if (!std::filesystem::exists(receipt))
        throw CannotSave(inputsLostText);
}

} // namespace kwb
