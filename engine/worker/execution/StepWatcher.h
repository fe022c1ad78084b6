#pragma once

#include "worker/execution/BufferScan.h"

#include <map>

namespace kwb {

/// Follows the outputs through the time steps. It keeps a history of bounded size, and notes the
/// first bad step of each buffer. A step is bad if it leaves more NaNs and infinities in the buffer
/// than the steps before it did, so an infinite start value, such as a distance that is not known
/// yet, makes no step bad.
class StepWatcher
{
public:
    static constexpr std::int64_t maxSamples = 500;

    /// Builds the kernels that scan the buffers. The buffers must hold their initial contents, and
    /// must outlive this object.
    StepWatcher(Context &context, Monitor &monitor, const StepPlan &steps, BufferSet &buffers);

    /// Forgets everything that was seen, because the steps start again.
    void rewind();
    /// Enqueues the scans that follow one step.
    void enqueueScans(LaunchQueue &queue);
    /// Takes in the results of the enqueued scans, which must have ended.
    void collect();

    StepHistory history() const;
    /// The first bad step of any buffer that must stay finite.
    std::optional<std::int64_t> firstBadStep() const;
    /// Adds the bad steps to the findings of scanForNonFinite() after the last step. The result has
    /// the earliest first.
    std::vector<Finding> withBadSteps(std::vector<Finding> atEnd) const;

private:
    /// One output buffer.
    struct Watched {
        const BufferSet::Buffer *buffer;
        std::vector<BufferScan> scans;
        std::vector<std::string> group; ///< the buffers that it trades memory with, and itself
        /// The most non-finite values that any buffer of the group started with.
        std::int64_t initialNonFinite = 0;
        /// The counts of non-finite values after the last few steps, one for each of the group.
        std::vector<std::int64_t> recentCounts;
        BufferHistory history;
        ScanResult atBadStep;
    };

    void record(Watched &watched, std::int64_t step, const ScanResult &result) const;

    std::int64_t m_stepCount;
    std::int64_t m_stepsPerSample;
    std::vector<Watched> m_watched;
    /// The initial contents of the buffers whose initial NaNs and infinities do not count.
    std::map<const BufferSet::Buffer *, std::unique_ptr<DeviceBuffer>> m_initialContents;
    std::int64_t m_collectedSteps = 0;
};

} // namespace kwb
