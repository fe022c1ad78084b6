#pragma once

#include "watch/cuda/CopyArena.h"
#include "watch/cuda/Turns.h"

namespace kwb {

/// The most regions that a launch may reach. A scenario has room for 1,000 buffers.
inline constexpr std::size_t maxRegions = 900;

/// The commands that the library adds to one CUDA context: it copies memory before a launch, and
/// scans it afterwards. The context must be current, the caller must have the turn, and the
/// functions throw CannotSave.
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

    /// A checked launch has the turn from before it starts until it has been judged.
    Turns turns;
    const CUdevice device;
    const std::string deviceName;
    CopyArena arena;
    /// The epoch (see CudaProcess) up to which all work is known to have ended.
    std::optional<std::uint64_t> idleEpoch;
    /// Whether the copy kernel has ever found a stored pointer.
    bool hasStoredPointers = false;

    /// Marks the end of all that is in the stream now.
    void mark(CUstream stream);
    /// Waits until the stream has come to the mark, or until `deadline`. A wait without a deadline
    /// throws if settle() is called.
    Completion awaitMark(Clock::time_point deadline);
    /// Whether the stream has come to the mark, or has failed. This function needs no turn.
    bool hasReachedMark() const { return cuEventQuery(m_event) != CUDA_ERROR_NOT_READY; }
    /// Waits for all that is in the stream now, for some seconds at most.
    Completion drain(CUstream stream);
    /// Sets a mark that no one will wait for. This function does not throw.
    void leaveBehind(CUstream stream)
    {
        m_isBehind = cuEventRecord(m_event, stream) == CUDA_SUCCESS;
    }
    /// Whether the stream has yet to come to a mark that no one waits for.
    bool isBehind();
    /// Waits until a launch that is being checked has been reported, so that the context or the
    /// process may end. This function needs no turn.
    void settle();

    /// The copies also search for pointers into `allocations`.
    void enqueueCopies(std::span<const Pair> pairs, Allocations &allocations, CUstream stream);
    /// The start of each allocation into which the finished copies have found a pointer.
    std::vector<CUdeviceptr> takePointerTargets();
    void enqueueScans(std::span<const Pair> pairs, CUstream stream);
    std::vector<std::uint32_t> takeResults(std::size_t count);
    /// Reads device memory, even while a kernel of the program's is stuck.
    void read(CUdeviceptr address, std::span<char> bytes);
    /// The stream of read().
    CUstream ownStream() const { return m_stream; }

private:
    /// The second parameter of the copy kernel.
    struct Search {
        std::uint64_t number = 0;
        CUdeviceptr lowest = 0;
        std::uint64_t span = 0;
        std::uint64_t allocations = 0;
        char *hits = nullptr;
    };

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
    Search m_search;
    CUdeviceptr m_allocationTable = 0;
    std::vector<Allocations::Entry> m_allocations; ///< what the table holds
    std::uint64_t m_allocationVersion = 0;
    bool m_isBehind = false;
    std::chrono::milliseconds m_drainLimit{10'000};
    std::atomic<int> m_settlingThreads = 0;
};

} // namespace kwb
