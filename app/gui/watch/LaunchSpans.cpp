#include "gui/watch/LaunchSpans.h"

#include <algorithm>
#include <utility>

namespace kwb {
namespace {

LaunchSpans::Span united(const LaunchSpans::Span &a, const LaunchSpans::Span &b)
{
    return {std::min(a.start, b.start), std::max(a.end, b.end), a.busy + b.busy,
            a.launches + b.launches};
}

} // namespace

void LaunchSpans::readNew(LaunchLog &log, const WatchReport &report)
{
    const auto take = [&](const LoggedLaunch &launch) {
        // A driver may report any times, and their sums must not overflow.
        constexpr std::int64_t latest = std::int64_t{1} << 56;
        const std::int64_t start = std::clamp<std::int64_t>(launch.start, 0, latest);
        const std::int64_t duration =
            std::clamp<std::int64_t>(launch.duration, 0, latest - m_whole.busy);
        const Span span{start, start + duration, duration, 1};
        m_whole = m_whole.launches == 0 ? span : united(m_whole, span);
        const int lane =
            laneIndex({launch.processId, report.kernels[launch.kernel].api, launch.queue});
        add(m_tracks[{lane, launch.kernel}], span);
        // Each track needs a span, however long the slots are.
        while (m_spanCount > maxSpans + std::ssize(m_tracks))
            coarsen();
    };
    if (log.size() > m_whole.launches)
        log.forEach(take, m_whole.launches);
}

int LaunchSpans::laneIndex(const Lane &lane)
{
    const auto index = static_cast<int>(std::ranges::find(m_lanes, lane) - m_lanes.begin());
    if (index == maxLanes)
        m_hasSharedLane = true;
    else if (index == std::ssize(m_lanes))
        m_lanes.push_back(lane);
    return std::min(index, maxLanes - 1);
}

void LaunchSpans::add(std::vector<Span> &track, const Span &span)
{
    if (!track.empty() && track.back().start / m_slotLength == span.start / m_slotLength) {
        track.back() = united(track.back(), span);
        return;
    }
    track.push_back(span);
    ++m_spanCount;
}

void LaunchSpans::coarsen()
{
    m_slotLength *= 2;
    m_spanCount = 0;
    for (auto &[key, track] : m_tracks) {
        for (const Span &span : std::exchange(track, {}))
            add(track, span);
    }
}

} // namespace kwb
