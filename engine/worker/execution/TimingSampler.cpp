#include "worker/execution/TimingSampler.h"

#include "common/model/Statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kwb {

std::vector<ChunkTime> TimingSampler::downsampled(const std::vector<ChunkTime> &chunks)
{
    const std::int64_t neighbours = ceilDiv(std::ssize(chunks), maxChunkTimes);
    std::vector<ChunkTime> kept;
    for (std::span rest(chunks); !rest.empty();) {
        const auto part = rest.first(std::min(neighbours, std::ssize(rest)));
        kept.push_back(*std::ranges::max_element(part, {}, &ChunkTime::time));
        rest = rest.subspan(part.size());
    }
    return kept;
}

void TimingSampler::add(Pass pass, Milliseconds wall)
{
    if (!std::exchange(m_isWarm, true)) {
        m_passIsLong = pass.time >= longPass;
        if (!m_passIsLong)
            return;
    }
    m_wallTimeSpent += wall;
    m_passes.push_back(timingOf(std::move(pass)));
}

Timing TimingSampler::timingOf(Pass pass)
{
    Timing timing;
    timing.kernel = wholeNanoseconds(pass.time);
    timing.launches = std::move(pass.launches);
    for (LaunchTime &launch : timing.launches)
        launch.time = wholeNanoseconds(launch.time);
    timing.chunks = pass.chunkCount;
    timing.pauses = pass.pauses;
    timing.chunkTimes = downsampled(pass.chunks);
    for (ChunkTime &chunk : timing.chunkTimes) {
        chunk.time = wholeNanoseconds(chunk.time);
        timing.longestChunk = std::max(timing.longestChunk, chunk.time);
    }
    return timing;
}

bool TimingSampler::wantsMore() const
{
    const std::size_t count = m_passes.size();
    if (m_fixedCount)
        return std::cmp_less(count, *m_fixedCount);
    if (m_passIsLong)
        return false;
    if (count < minSamples)
        return true;
    if (count >= maxSamples || m_wallTimeSpent >= budget)
        return false;
    if (count >= minQuietSamples)
        return timing().noisePercent.value_or(0) > quietPercent;
    const auto [fastest, slowest] = std::ranges::minmax_element(m_passes, {}, &Timing::kernel);
    return fastest->kernel < costlyPass ||
           slowest->kernel >= fastest->kernel * (1 + steadyPercent / 100);
}

Timing TimingSampler::timing() const
{
    std::vector<Milliseconds> samples;
    samples.reserve(m_passes.size());
    for (const Timing &pass : m_passes)
        samples.push_back(pass.kernel);
    const Milliseconds middle = median(samples);

    // With an even count, the details come from the faster of the two middle passes, so that no
    // chunk's time exceeds the median.
    Timing result = *std::ranges::max_element(m_passes, {}, [&](const Timing &pass) {
        return pass.kernel <= middle ? pass.kernel : Milliseconds(-1);
    });
    result.kernel = middle;
    result.noisePercent = noisePercent(samples);
    result.samples = std::move(samples);
    return result;
}

} // namespace kwb
