#pragma once

#include "worker/execution/Backend.h"
#include "worker/profile/Sample.h"

namespace kwb {

/// The instructions that each warp of a launch ran.
struct WarpWork {
    std::vector<std::uint64_t> instructions; ///< by warp, for one group in every `groupStride`
    std::int64_t warpsPerGroup = 1;
    std::int64_t groupStride = 1;

    /// The number, in the whole launch, of the warp that ran the most.
    std::int64_t busiestWarp() const;
};

/// What the first pass learns about a launch. All of it is exact.
struct FullCount {
    std::vector<BlockCount> blocks;
    WarpWork work;
    std::int64_t longestTrace = 0; ///< OpenCL: the most marks that one work-item passed
};

/// The host's side of the buffer in which one launch counts (see CounterLayout).
class CounterBuffer
{
public:
    /// For the first pass, in which every work-item counts its blocks.
    CounterBuffer(Context &context, const CodeMap &code, const LaunchPlan &launch);
    /// For the second pass, which takes a sample in `sampledSteps` of `steps` time steps. In that
    /// pass, only the busiest warp counts its blocks.
    CounterBuffer(Context &context, const CodeMap &code, const LaunchPlan &launch,
                  const FullCount &counted, std::int64_t sampledSteps, std::int64_t steps);

    DeviceBuffer *memory() const { return m_memory.get(); }
    std::vector<BlockCount> blocks() const;
    FullCount fullCount() const;

    /// Makes the launch record a sample until finishSample(). `round` counts the samples so far.
    void startSample(std::int64_t round);
    void finishSample(Sample &sample);

private:
    void planRecords(const FullCount &counted, double shareOfSteps, std::int64_t sampledSteps);
    void planTraces(const FullCount &counted, std::int64_t sampledSteps);
    void allocate(Context &context, std::int64_t countedWarp);
    void set(CounterLayout::Setting setting, std::int64_t value);
    std::int64_t get(CounterLayout::Setting setting) const;

    const CodeMap &m_code;
    const LaunchPlan &m_launch;
    CounterLayout m_layout{m_code};
    std::int64_t m_warpsPerGroup = ceilDiv(volume(m_launch.local), warpLanes);
    std::int64_t m_warps = volume(m_launch.groups) * m_warpsPerGroup;
    std::unique_ptr<DeviceBuffer> m_memory;
    std::int64_t m_tailBytes = 0;
    int m_groupShift = 0;
    std::int64_t m_capacity = 0;
    std::int64_t m_traceStride = 0;
    std::int64_t m_tracePhase = 0;
    std::vector<std::uint32_t> m_chances;
};

} // namespace kwb
