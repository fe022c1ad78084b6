#pragma once

#include "worker/execution/Backend.h"

namespace kwb {

struct Chunk {
    std::int64_t first = 0; ///< its first work-group, numbered with x fastest
    Box box;

    std::int64_t groups() const { return volume(box.size); }
};

/// Cuts one launch into boxes of whole work-groups, in ascending order, each aimed at a target
/// time.
///
/// The first pass knows nothing: it starts with a group per compute unit, and sizes each chunk from
/// the cost of the one before. Later passes cut by the costs that the pass before measured, so they
/// pay for no ramp.
class ChunkPlanner
{
public:
    struct Settings {
        Extent groups{1, 1, 1};
        Milliseconds target{50};
        std::optional<Milliseconds> watchdog;
        std::int64_t computeUnits = 1;
        std::int64_t groupsAtOnce = 1;
        std::vector<ChunkCap> caps; ///< of this launch
    };

    /// No chunk has more than this many times the groups of the last one measured.
    static constexpr double maxGrowth = 4;
    /// A target under this is about the cost of launching at all. It asks for small chunks for
    /// their own sake, so they are not padded to fill the device.
    static constexpr Milliseconds tinyTarget{0.1};

    explicit ChunkPlanner(Settings settings);

    void beginPass();
    bool atEnd() const { return m_cursor == m_total; }
    Chunk next(std::int64_t mostGroups = std::numeric_limits<std::int64_t>::max());
    /// Leaves out the groups before this one. Only for a first pass.
    void skipTo(std::int64_t group) { m_cursor = std::max(m_cursor, group); }
    /// In the order of next(), but possibly lagging behind it.
    void record(const Chunk &chunk, Milliseconds time);

private:
    struct Cost {
        std::int64_t first;
        std::int64_t groups;
        Milliseconds time;
    };

    double wantedFromLastChunk() const;
    double wantedFromLastPass() const;
    std::int64_t capped(std::int64_t wanted) const;
    Box boxAtCursor(std::int64_t wanted) const;

    Settings m_settings;
    std::int64_t m_total;
    std::int64_t m_cursor = 0;
    std::vector<Cost> m_thisPass;
    std::vector<Cost> m_lastPass;
    double m_adaptive = 1; ///< the size that the chunks measured so far suggest
};

} // namespace kwb
