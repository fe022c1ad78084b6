#pragma once

#include "watch/cuda/CudaProcess.h"

namespace kwb {

/// The arguments of any of the driver's functions that launch a kernel.
struct LaunchCall {
    CUcontext context = nullptr;
    CUfunction function = nullptr;
    Extent grid{};
    Extent block{};
    std::int64_t sharedBytes = 0;
    CUstream stream = nullptr;
    StreamId streamId = 0;
    void **arguments = nullptr;
    void **extra = nullptr; ///< may hold all the arguments in one buffer
    bool cooperative = false;
    std::optional<Extent> cluster;
};

/// A CUDA launch that is being checked. It waits for the context's turn, and keeps it while it
/// exists.
class CudaLaunch : public ObservedLaunch
{
public:
    CudaLaunch(Reporter &reporter, const LaunchCall &call, KernelFacts &kernel,
               WatchedContext &context);
    ~CudaLaunch() override;
    CudaLaunch(const CudaLaunch &) = delete;
    CudaLaunch &operator=(const CudaLaunch &) = delete;

    /// Waits a short while for the launch and its scans. Returns true if they are still running.
    /// The kernel may be waiting for the program, which must then go on while another thread calls
    /// await().
    bool outlastsPatience(bool isChosen);

    const char *whyNotAwaitable() override;
    void describe(bool thoroughly) override;
    void keepCopies() override;
    bool prepareForCrash() override { return false; }
    void enqueueScans(std::span<const int> regions) override;
    Completion await(std::chrono::nanoseconds limit) override;
    std::vector<std::uint32_t> scanResults() override { return m_context.takeResults(m_scans); }
    void saveInputs(Completion::State state) override;
    std::string saveResult(int region) override;
    void markWritten(bool everything) override;

private:
    std::string argumentBytes(std::size_t index) const;
    void describeArgument(std::size_t index);
    int addRegion(const SourceRange &source);
    /// The region that a pointer leads into. It is added if the pointer is the first to do so.
    std::optional<int> regionAt(std::uint64_t pointer);
    bool isKnownToWait() const;
    /// Copies the regions that have no current copy.
    void enqueueCopies();
    /// The allocations beyond the regions to which the finished copies have found pointers.
    std::vector<CUdeviceptr> takeNewTargets();
    /// Waits for the copies, and adds the regions to which their pointers lead. Returns whether
    /// there were any.
    bool followStoredPointers();
    /// The address of what a region holds after the launch. Pixels are copied to a spare place.
    CUdeviceptr enqueueResult(int region, CUstream stream);
    std::string saveRange(CUdeviceptr address, std::int64_t bytes);

    Reporter &m_reporter;
    LaunchCall m_call;
    KernelFacts &m_kernel;
    WatchedContext &m_context;
    CudaProcess &m_process = ofThisProcess<CudaProcess>();
    bool m_hasTurn;
    std::uint64_t m_epoch = 0;
    Clock::time_point m_start;    ///< when the launch and its scans had been enqueued
    bool m_isLate = false;        ///< the program has gone on while the launch was running
    bool m_searchesFirst = false; ///< stored pointers are followed before the launch starts
    bool m_holdsPointers = false;
    std::vector<SourceRange> m_sources;      ///< one for each region
    std::vector<CopyArena::Copy *> m_before; ///< one for each region
    std::map<int, CUdeviceptr> m_spares;     ///< for the pixels of each writable image
    std::size_t m_scans = 0;
};

} // namespace kwb
