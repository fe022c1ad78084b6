#include "watch/cuda/WatchedContext.h"

#include <algorithm>
#include <cstring>

#include "scanImage.inc"

namespace kwb {
namespace {

// These values are also in scan.h.
constexpr std::size_t pairsPerBatch = 8;
constexpr unsigned threadsPerBlock = 512;
constexpr std::size_t maxAllocations = 65536;
using Batch = std::array<WatchedContext::Pair, pairsPerBatch>;

CUdevice currentDevice()
{
    CUdevice device = 0;
    cuCtxGetDevice(&device);
    return device;
}

std::string nameOfDevice(CUdevice device)
{
    std::array<char, 256> name{};
    cuDeviceGetName(name.data(), name.size() - 1, device);
    return name.data();
}

} // namespace

WatchedContext::WatchedContext()
    : device(currentDevice()), deviceName(nameOfDevice(device)), arena(device)
{
    cuEventCreate(&m_event, CU_EVENT_DISABLE_TIMING);
    cuStreamCreate(&m_stream, CU_STREAM_NON_BLOCKING);
}

void WatchedContext::mark(CUstream stream)
{
    // A failure of the context shows again in the wait.
    if (const CUresult result = cuEventRecord(m_event, stream); !isKernelFault(result))
        requireCuda(result, "wait for its stream");
}

Completion WatchedContext::awaitMark(Clock::time_point deadline)
{
    const Clock::time_point start = Clock::now();
    CUresult result = cuEventQuery(m_event);
    for (; result == CUDA_ERROR_NOT_READY; result = cuEventQuery(m_event)) {
        const Clock::time_point now = Clock::now();
        m_isBehind = true;
        if (now > deadline)
            return {Completion::State::Running};
        if (deadline == Clock::time_point::max() && m_settlingThreads > 0)
            throw CannotSave("it was still running when the program ended its use of the GPU");
        pauseAfter(now - start);
    }
    m_isBehind = false;
    if (result == CUDA_SUCCESS)
        return {};
    if (result == CUDA_ERROR_DEINITIALIZED || result == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        requireCuda(result, "wait for it");
    return {Completion::State::Failed, errorNameOf(result)};
}

Completion WatchedContext::drain(CUstream stream)
{
    mark(stream);
    Completion completion = awaitMark(Clock::now() + m_drainLimit);
    // A stream that waits for the program will probably do so again.
    if (completion.state == Completion::State::Running)
        m_drainLimit = std::max(m_drainLimit / 2, std::chrono::milliseconds(100));
    return completion;
}

bool WatchedContext::isBehind()
{
    return m_isBehind = m_isBehind && !hasReachedMark();
}

void WatchedContext::settle()
{
    ++m_settlingThreads;
    turns.awaitLaunch();
    --m_settlingThreads;
}

void WatchedContext::load()
{
    if (m_results)
        return;
    int multiprocessors = 0;
    cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    m_maxBlocks = static_cast<unsigned>(multiprocessors) * 4;
    CUmodule module = nullptr;
    requireCuda(cuModuleLoadData(&module, scanImage), "load the kernels that copy and scan");
    requireCuda(cuModuleGetFunction(&m_copyKernel, module, "kwb_watch_copy"), "load a kernel");
    requireCuda(cuModuleGetFunction(&m_scanKernel, module, "kwb_watch_scan"), "load a kernel");
    requireCuda(cuModuleGetGlobal(&m_allocationTable, nullptr, module, "kwb_watch_allocations"),
                "load a kernel");
    void *memory = nullptr;
    requireCuda(cuMemHostAlloc(&memory,
                               maxAllocations + maxRegions * m_maxBlocks * sizeof *m_results,
                               CU_MEMHOSTALLOC_DEVICEMAP),
                "allocate host memory");
    m_search.hits = static_cast<char *>(memory);
    m_results = reinterpret_cast<std::uint32_t *>(m_search.hits + maxAllocations);
}

void WatchedContext::launchBatches(CUfunction kernel, std::span<const Pair> pairs, CUstream stream)
{
    for (std::size_t first = 0; first < pairs.size(); first += pairsPerBatch) {
        const auto part = pairs.subspan(first, std::min(pairsPerBatch, pairs.size() - first));
        Batch batch{};
        std::ranges::copy(part, batch.begin());
        constexpr std::int64_t bytesPerBlock = std::int64_t{threadsPerBlock} * 32;
        const auto blocks = static_cast<unsigned>(std::min<std::int64_t>(
            ceilDiv(std::ranges::max(part, {}, &Pair::bytes).bytes, bytesPerBlock), m_maxBlocks));
        std::uint32_t *results = m_results + first * m_maxBlocks;
        for (std::size_t i = 0; kernel == m_scanKernel && i < part.size(); ++i)
            std::ranges::fill(m_resultsByScan.emplace_back(results + i * blocks, blocks), 0);
        std::array<void *, 2> arguments{&batch, &results};
        if (kernel == m_copyKernel)
            arguments[1] = &m_search;
        requireCuda(cuLaunchKernel(kernel, blocks, static_cast<unsigned>(part.size()), 1,
                                   threadsPerBlock, 1, 1, 0, stream, arguments.data(), nullptr),
                    "launch the kernels that copy and scan");
    }
}

void WatchedContext::enqueueCopies(std::span<const Pair> pairs, Allocations &allocations,
                                   CUstream stream)
{
    load();
    if (allocations.list(m_allocationVersion, m_allocations)) {
        if (m_allocations.size() > maxAllocations) {
            reportMissed("Stored pointers were followed only into 65,536 of the allocations.");
            m_allocations.resize(maxAllocations);
        }
        m_search.allocations = m_allocations.size();
        m_search.lowest = m_allocations.empty() ? 0 : m_allocations.front().start;
        m_search.span = m_allocations.empty() ? 0 : m_allocations.back().end - m_search.lowest;
        requireCuda(cuMemcpyHtoDAsync(m_allocationTable, m_allocations.data(),
                                      std::span(m_allocations).size_bytes(), stream),
                    "search for stored pointers");
    }
    ++m_search.number;
    std::memset(m_search.hits, 0, m_search.allocations);
    launchBatches(m_copyKernel, pairs, stream);
}

std::vector<CUdeviceptr> WatchedContext::takePointerTargets()
{
    std::vector<CUdeviceptr> targets;
    const std::string_view hits(m_search.hits, m_search.allocations);
    for (std::size_t i = 0; (i = hits.find('\1', i)) != hits.npos; ++i) {
        m_search.hits[i] = 0;
        targets.push_back(m_allocations[i].start);
    }
    hasStoredPointers = hasStoredPointers || !targets.empty();
    return targets;
}

void WatchedContext::enqueueScans(std::span<const Pair> pairs, CUstream stream)
{
    m_resultsByScan.clear();
    launchBatches(m_scanKernel, pairs, stream);
}

std::vector<std::uint32_t> WatchedContext::takeResults(std::size_t count)
{
    std::vector<std::uint32_t> results(count);
    for (std::size_t i = 0; i < count; ++i) {
        for (const std::uint32_t ofBlock : m_resultsByScan[i])
            results[i] |= ofBlock;
    }
    return results;
}

void WatchedContext::read(CUdeviceptr address, std::span<char> bytes)
{
    requireCuda(
        cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(bytes.data()), address, bytes.size(), m_stream),
        "read its data");
    requireCuda(cuStreamSynchronize(m_stream), "read its data");
}

} // namespace kwb
