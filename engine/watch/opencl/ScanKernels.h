#pragma once

#include "watch/opencl/CommandChain.h"

namespace kwb {

/// The kernels of scan.h for one device, and the buffer for their results. They are built at their
/// first use. The functions throw CannotSave.
class ScanKernels
{
public:
    static constexpr std::size_t maxResults = 256;

    /// A buffer, its copy from before a launch, and a place for its next copy.
    struct Buffers {
        cl_mem now = nullptr;
        cl_mem before = nullptr; ///< null if the buffer is only to be copied
        std::int64_t bytes = 0;
        cl_mem next = nullptr; ///< may be null
    };

    /// `ownQueue` is one that the program does not use.
    ScanKernels(cl_context context, cl_device_id device, bool isCpu, cl_command_queue ownQueue);
    ~ScanKernels();
    ScanKernels(const ScanKernels &) = delete;
    ScanKernels &operator=(const ScanKernels &) = delete;

    /// Builds the kernels if need be, and returns whether they can be used. It throws nothing.
    bool isAvailable();
    void enqueueScan(CommandChain &chain, const Buffers &buffers, ScanMasks masks,
                     std::size_t slot);
    /// The result is not 0 if the buffer differs from its copy.
    void enqueueComparison(CommandChain &chain, const Buffers &buffers, std::size_t slot);
    /// Enqueues the reading of the first `count` results.
    void enqueueRead(CommandChain &chain, std::size_t count);
    /// The results, once their reading has ended. This clears them for the next launch.
    std::vector<std::uint32_t> takeResults();

private:
    void build();
    template <class... More>
    void enqueue(CommandChain &chain, const OwnedKernel &kernel, const Buffers &buffers,
                 std::size_t slot, More... more);

    cl_context m_context;
    cl_device_id m_device;
    bool m_isCpu;
    cl_command_queue m_ownQueue;
    std::size_t m_computeUnits;
    std::string m_whyUnavailable;
    OwnedKernel m_scan;
    OwnedKernel m_compare;
    OwnedMemory m_results;
    /// Stays mapped at m_hostResults. A GPU reads into other host memory 20 microseconds slower.
    OwnedMemory m_pinned;
    std::uint32_t *m_hostResults = nullptr;
    std::size_t m_unreadResults = 0;
};

} // namespace kwb
