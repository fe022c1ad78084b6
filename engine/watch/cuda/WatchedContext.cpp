#include "watch/cuda/WatchedContext.h"

#include <algorithm>
#include <utility>

#include "scanImage.inc"

namespace kwb {
namespace {

// These three values are also in scan.h.
constexpr std::size_t pairsPerBatch = 8;
constexpr unsigned threadsPerBlock = 512;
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

bool WatchedContext::isBehind()
{
    return m_hasGivenUp = m_hasGivenUp && cuEventQuery(m_event) == CUDA_ERROR_NOT_READY;
}

Completion WatchedContext::await(CUstream stream, std::chrono::nanoseconds limit)
{
    const Clock::time_point start = Clock::now();
    CUresult result = cuEventRecord(m_event, stream);
    if (result == CUDA_SUCCESS)
        result = cuEventQuery(m_event);
    for (; result == CUDA_ERROR_NOT_READY; result = cuEventQuery(m_event)) {
        const Clock::duration elapsed = Clock::now() - start;
        m_hasGivenUp = elapsed > limit;
        if (m_hasGivenUp)
            return {Completion::State::Running};
        pauseAfter(elapsed);
    }
    if (result == CUDA_SUCCESS)
        return {};
    return {Completion::State::Failed, errorNameOf(result)};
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
    void *results = nullptr;
    requireCuda(cuMemHostAlloc(&results, maxRegions * m_maxBlocks * sizeof *m_results,
                               CU_MEMHOSTALLOC_DEVICEMAP),
                "allocate host memory");
    m_results = static_cast<std::uint32_t *>(results);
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
        requireCuda(cuLaunchKernel(kernel, blocks, static_cast<unsigned>(part.size()), 1,
                                   threadsPerBlock, 1, 1, 0, stream, arguments.data(), nullptr),
                    "launch the kernels that copy and scan");
    }
}

void WatchedContext::enqueueCopies(std::span<const Pair> pairs, CUstream stream)
{
    load();
    launchBatches(m_copyKernel, pairs, stream);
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
