#pragma once

#include "common/model/Point.h"
#include "worker/execution/PassRunner.h"

namespace kwb {

/// The timing procedure. The first pass is a warm-up, unless it takes so long that warming up makes
/// no difference: then it is the first sample, and by default the only one. Otherwise samples are
/// taken until their noise is low or the time budget is spent.
class Sampler
{
public:
    static constexpr Milliseconds longPass{1000};
    static constexpr Milliseconds budget{400};
    static constexpr double quietPercent = 1;
    static constexpr std::size_t minSamples = 3;
    static constexpr std::size_t minQuietSamples = 5;
    static constexpr std::size_t maxSamples = 100;
    static constexpr std::size_t maxChunkTimes = 2000;

    explicit Sampler(std::optional<int> fixedCount) : m_fixedCount(fixedCount) {}

    /// `wall` includes restoring the buffers.
    void add(Pass pass, Milliseconds wall);
    bool wantsMore() const;
    Timing timing() const;
    static Timing timingOf(Pass pass);

private:
    std::optional<int> m_fixedCount;
    bool m_warm = false;
    bool m_long = false;
    Milliseconds m_spent{};
    std::vector<Timing> m_passes;
};

} // namespace kwb
