#pragma once

#include "control/watch/LaunchLog.h"
#include "control/watch/WatchReport.h"

#include <compare>

namespace kwb {

/// The launches of a watched program, in a form that can be drawn and whose size does not grow with
/// their number. Time is cut into slots, and a kernel's launches that start in the same slot of the
/// same lane become one span. The slots double in length whenever there are too many spans.
class LaunchSpans
{
public:
    /// Some dozens for each pixel of a screen's width, and few enough to draw in milliseconds.
    static constexpr std::int64_t maxSpans = 60'000;
    /// The last lane takes all further queues.
    static constexpr int maxLanes = 24;

    /// One queue or stream of one process.
    struct Lane {
        std::int64_t processId = 0;
        Api api = Api::OpenCl;
        int queue = 0;

        auto operator<=>(const Lane &) const = default;
    };

    /// Times are in nanoseconds since the program's start.
    struct Span {
        std::int64_t start = 0;
        std::int64_t end = 0;
        std::int64_t busy = 0; ///< the sum of the launches' durations
        std::int64_t launches = 0;
    };

    /// Indices into lanes() and into the report's kernels.
    struct Track {
        int lane = 0;
        int kernel = 0;

        auto operator<=>(const Track &) const = default;
    };

    /// Reads the launches that have been logged since the last call.
    void readNew(LaunchLog &log, const WatchReport &report);

    const std::vector<Lane> &lanes() const { return m_lanes; }
    /// Whether the last lane holds more than one queue.
    bool hasSharedLane() const { return m_hasSharedLane; }
    const std::map<Track, std::vector<Span>> &tracks() const { return m_tracks; }
    /// All launches as one span.
    const Span &whole() const { return m_whole; }

private:
    int laneIndex(const Lane &lane);
    void add(std::vector<Span> &track, const Span &span);
    void coarsen();

    std::vector<Lane> m_lanes;
    bool m_hasSharedLane = false;
    std::map<Track, std::vector<Span>> m_tracks;
    Span m_whole;
    std::int64_t m_slotLength = 1;
    std::int64_t m_spanCount = 0;
};

} // namespace kwb
