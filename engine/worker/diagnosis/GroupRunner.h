#pragma once

#include "worker/execution/BufferSet.h"
#include "worker/execution/ChunkPlanner.h"
#include "worker/execution/Monitor.h"

namespace kwb {

/// A plan's kernels and buffers on a device, set up so that any work-groups of any launch can be
/// run, in any order.
class GroupRunner
{
public:
    /// How the buffers are allocated.
    enum class Bounds {
        AsPlanned, ///< with all the padding elements at their ends
        Exact,     ///< without the padding that a kernel must not touch
        Guarded    ///< like Exact, and between guard zones
    };

    /// A buffer between two guard zones, which a sound kernel neither reads nor writes.
    struct GuardedBuffer {
        const BufferSet::Buffer *buffer;
        std::unique_ptr<DeviceBuffer> allocation; ///< the buffer and both zones
        std::int64_t bytesBefore;
        std::int64_t bytesAfter;
    };

    /// Builds the kernels and fills the buffers. Like the other functions, it may throw WorkError.
    GroupRunner(Context &context, Monitor &monitor, const Plan &plan, MeasureOptions options,
                Bounds bounds);

    const Plan &plan() const { return m_plan; }
    BufferSet &buffers() { return *m_buffers; }
    const std::vector<GuardedBuffer> &guarded() const { return m_guarded; }
    const Signature &signature(int launch) const { return m_kernels.at(launch)->signature(); }
    bool isChunkable(int launch) const { return m_traits.at(launch).whyNotChunkable.empty(); }
    /// All work-groups of a launch.
    GroupSpan whole(int launch) const
    {
        return {launch, 0, volume(m_plan.launches.at(launch).groups)};
    }
    /// Cuts the span into at most `count` pieces. A launch that cannot run in parts stays whole.
    std::vector<GroupSpan> pieces(const GroupSpan &span, std::int64_t count) const;

    /// Restores the buffers' initial contents, and fills the guard zones with the byte `guard`.
    void reset(char guard = 0);
    void run(const GroupSpan &span);
    /// Runs all the launches that come before `launch`.
    void runBefore(int launch);

    /// Replaces a launch's kernel with another build of the same kernel.
    void substitute(int launch, std::unique_ptr<Kernel> kernel);
    /// Returns a planner that cuts the span into chunks, which are the groups that are enqueued
    /// together. No chunk crosses the span's end, but the caller must stop there.
    ChunkPlanner plannerFor(const GroupSpan &span) const;
    /// Returns the chunk's time on the device. If the chunk takes longer than `limit`, the worker
    /// reports a timeout and exits.
    Milliseconds runChunk(int launch, const Chunk &chunk, Milliseconds limit);

private:
    const Device &m_device;
    Monitor &m_monitor;
    Plan m_plan;
    MeasureOptions m_options;
    std::vector<GuardedBuffer> m_guarded;
    std::optional<BufferSet> m_buffers;
    std::vector<std::unique_ptr<Kernel>> m_kernels;
    std::vector<std::unique_ptr<Kernel>> m_replacedKernels;
    std::vector<Kernel::Traits> m_traits;
    bool m_buffersAreInitial = true;
};

} // namespace kwb
