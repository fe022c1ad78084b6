#pragma once

#include "watch/cuda/CopyArena.h"

namespace kwb {

/// The most regions that a launch may reach. A scenario has room for 1,000 buffers.
inline constexpr std::size_t maxRegions = 900;

/// The commands that the library adds to one CUDA context: it copies memory before a launch, and
/// scans it afterwards. The context must be current, and the functions throw CannotSave.
class WatchedContext
{
public:
    /// A range of the program's, with its copy.
    struct Pair {
        CUdeviceptr now = 0;
        CUdeviceptr before = 0;
        std::int64_t bytes = 0;
        ScanMasks masks;
    };

    WatchedContext();

    /// Held from before a checked launch until it has ended.
    std::mutex launchMutex;
    const CUdevice device;
    const std::string deviceName;
    CopyArena arena;
    /// The epoch (see CudaProcess) up to which all work is known to have ended.
    std::optional<std::uint64_t> idleEpoch;

    /// Whether a wait has given up on work that is still running.
    bool isBehind();
    /// Waits for all that is in the stream now.
    Completion await(CUstream stream, std::chrono::nanoseconds limit);

    void enqueueCopies(std::span<const Pair> pairs, CUstream stream);
    void enqueueScans(std::span<const Pair> pairs, CUstream stream);
    std::vector<std::uint32_t> takeResults(std::size_t count);
    /// Reads device memory, even while a kernel of the program's is stuck.
    void read(CUdeviceptr address, std::span<char> bytes);

private:
    void load();
    void launchBatches(CUfunction kernel, std::span<const Pair> pairs, CUstream stream);

    // The driver frees these with the context.
    CUevent m_event = nullptr;
    CUstream m_stream = nullptr;
    CUfunction m_copyKernel = nullptr;
    CUfunction m_scanKernel = nullptr;
    std::uint32_t *m_results = nullptr; ///< host memory that the scan kernel writes
    unsigned m_maxBlocks = 0;
    std::vector<std::span<std::uint32_t>> m_resultsByScan;
    bool m_hasGivenUp = false;
};

} // namespace kwb
