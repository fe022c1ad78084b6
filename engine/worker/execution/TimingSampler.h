#pragma once

#include "common/model/Point.h"
#include "worker/execution/PassRunner.h"

namespace kwb {

/// Decides how many passes (runs of all launches) to time, and combines their times. The first pass
/// is a warm-up, unless it takes so long that warming up makes no difference: then it is the first
/// sample, and by default the only sample. Otherwise samples are taken until their noise is low or
/// the budget is spent.
class TimingSampler
{
public:
    static constexpr Milliseconds longPass{1000}; ///< a pass this long needs no warm-up
    static constexpr Milliseconds budget{400};    ///< wall time for all samples
    static constexpr double quietPercent = 1;     ///< sampling may stop below this noise
    static constexpr std::size_t minSamples = 3;
    static constexpr std::size_t minQuietSamples = 5; ///< needed to trust a low noise
    /// Samples of a pass this long are worth saving, and too long to agree by the timer's rounding.
    static constexpr Milliseconds costlyPass{10};
    /// `minSamples` of a costly pass suffice if they span less than this. A noise of twice
    /// `quietPercent` passes that test about once in 360 times.
    static constexpr double steadyPercent = 0.2;
    static constexpr std::size_t maxSamples = 100;
    static constexpr std::size_t maxChunkTimes = 2000; ///< most times kept for charting

    /// With a `fixedCount`, exactly that many samples are taken.
    explicit TimingSampler(std::optional<int> fixedCount) : m_fixedCount(fixedCount) {}

    /// `wall` is the wall time of the pass, including the time to restore the buffers.
    void add(Pass pass, Milliseconds wall);
    bool wantsMore() const;
    /// The median time, with the details of the median pass.
    Timing timing() const;
    static Timing timingOf(Pass pass);
    /// Shortens a long list of chunk times (a chunk is a part of a launch) by keeping the slowest
    /// of each run of neighbours, so that a chart of the list hides no spike.
    static std::vector<ChunkTime> downsampled(const std::vector<ChunkTime> &chunks);

private:
    std::optional<int> m_fixedCount;
    bool m_isWarm = false;
    bool m_passIsLong = false;
    Milliseconds m_wallTimeSpent{};
    std::vector<Timing> m_passes;
};

} // namespace kwb
