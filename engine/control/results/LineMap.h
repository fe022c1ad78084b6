#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kwb {

/// Says where the lines of a text have gone after an edit. Lines count from 1, and their
/// indentation is ignored. The texts are aligned as in a patience diff, by the lines that occur
/// once in each.
class LineMap
{
public:
    LineMap(std::string_view before, std::string_view after);

    /// Whether a line of the earlier text is still there unchanged, perhaps in another place.
    bool isKept(std::int64_t line) const;
    /// The new number of a line. For a line that was changed, that is the most similar of the lines
    /// that took its place. Empty if the line was only deleted.
    std::optional<std::int64_t> numberOf(std::int64_t line) const;
    /// Like numberOf(), but a deleted line gives the line that now follows the gap.
    std::int64_t nearestTo(std::int64_t line) const;

private:
    /// The lines from `begin` up to `end`, counted from 0.
    struct Span {
        std::int64_t begin = 0;
        std::int64_t end = 0;
    };

    void align(Span before, Span after, int depth);
    /// The lines of the later text between the kept neighbours of a line that was not kept.
    Span replacementOf(std::int64_t index) const;

    std::vector<std::string> m_before;
    std::vector<std::string> m_after;
    std::vector<std::int64_t> m_kept; ///< each earlier line's index in `m_after`, or -1
    /// The same for lines that changed their order, as when a function is moved above another.
    std::map<std::int64_t, std::int64_t> m_moved;
};

} // namespace kwb
