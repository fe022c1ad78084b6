#include "control/results/LineMap.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"

#include <algorithm>
#include <unordered_map>

namespace kwb {
namespace {

/// The indices of one line in the earlier and in the later text.
using LinePair = std::pair<std::int64_t, std::int64_t>;

std::vector<std::string> trimmedLines(std::string_view text)
{
    return mapped(linesOf(text), [](std::string_view line) { return std::string(trimmed(line)); });
}

/// The longest subsequence of `pairs` whose later indices increase.
std::vector<LinePair> longestOrdered(const std::vector<LinePair> &pairs)
{
    std::vector<std::int64_t> ends; // of the best subsequence of each length
    std::vector<std::int64_t> previous(pairs.size());
    for (std::int64_t i = 0; i < std::ssize(pairs); ++i) {
        const auto place = std::ranges::lower_bound(
            ends, pairs[i].second, {}, [&](std::int64_t end) { return pairs[end].second; });
        previous[i] = place == ends.begin() ? -1 : *std::prev(place);
        if (place == ends.end())
            ends.push_back(i);
        else
            *place = i;
    }
    std::vector<LinePair> ordered(ends.size());
    std::int64_t at = ends.empty() ? -1 : ends.back();
    for (std::size_t i = ordered.size(); i-- > 0; at = previous[at])
        ordered[i] = pairs[at];
    return ordered;
}

/// How many characters two lines share at their starts and at their ends.
std::int64_t likenessOf(const std::string &one, const std::string &other)
{
    return (std::ranges::mismatch(one, other).in1 - one.begin()) +
           (std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first -
            one.rbegin());
}

} // namespace

LineMap::LineMap(std::string_view before, std::string_view after)
    : m_before(trimmedLines(before)), m_after(trimmedLines(after)), m_kept(m_before.size(), -1)
{
    align({0, std::ssize(m_before)}, {0, std::ssize(m_after)}, 0);
}

void LineMap::align(Span before, Span after, int depth)
{
    const auto bothRemain = [&] { return before.begin < before.end && after.begin < after.end; };
    while (bothRemain() && m_before[before.begin] == m_after[after.begin])
        m_kept[before.begin++] = after.begin++;
    while (bothRemain() && m_before[before.end - 1] == m_after[after.end - 1])
        m_kept[--before.end] = --after.end;
    constexpr int maxDepth = 8;
    if (!bothRemain() || depth == maxDepth)
        return;

    constexpr std::int64_t absent = -1;
    constexpr std::int64_t repeated = -2;
    std::unordered_map<std::string_view, LinePair> places;
    const auto note = [&](const std::string &line, std::int64_t LinePair::*side, std::int64_t at) {
        std::int64_t &place = places.try_emplace(line, absent, absent).first->second.*side;
        place = place == absent ? at : repeated;
    };
    for (std::int64_t i = before.begin; i < before.end; ++i)
        note(m_before[i], &LinePair::first, i);
    for (std::int64_t i = after.begin; i < after.end; ++i)
        note(m_after[i], &LinePair::second, i);
    std::vector<LinePair> unique;
    for (std::int64_t i = before.begin; i < before.end; ++i) {
        const LinePair &pair = places.at(m_before[i]);
        if (pair.first >= 0 && pair.second >= 0 && !m_before[i].empty())
            unique.push_back(pair);
    }
    if (unique.empty())
        return;
    m_moved.insert(unique.begin(), unique.end());
    for (const auto &[from, to] : longestOrdered(unique)) {
        align({before.begin, from}, {after.begin, to}, depth + 1);
        m_kept[from] = to;
        before.begin = from + 1;
        after.begin = to + 1;
    }
    align(before, after, depth + 1);
}

bool LineMap::isKept(std::int64_t line) const
{
    return line >= 1 && line <= std::ssize(m_kept) &&
           (m_kept[line - 1] >= 0 || m_moved.contains(line - 1));
}

LineMap::Span LineMap::replacementOf(std::int64_t index) const
{
    const auto isPlaced = [](std::int64_t place) { return place >= 0; };
    const auto above = std::find_if(m_kept.rend() - index, m_kept.rend(), isPlaced);
    const auto below = std::find_if(m_kept.begin() + index, m_kept.end(), isPlaced);
    return {above == m_kept.rend() ? 0 : *above + 1,
            below == m_kept.end() ? std::ssize(m_after) : *below};
}

std::optional<std::int64_t> LineMap::numberOf(std::int64_t line) const
{
    if (line < 1 || line > std::ssize(m_kept))
        return std::nullopt;
    if (isKept(line))
        return (m_kept[line - 1] >= 0 ? m_kept[line - 1] : m_moved.at(line - 1)) + 1;
    const Span span = replacementOf(line - 1);
    if (span.begin == span.end)
        return std::nullopt;
    const auto best = std::ranges::max_element(
        m_after.begin() + span.begin, m_after.begin() + span.end, {},
        [&](const std::string &each) { return likenessOf(each, m_before[line - 1]); });
    return best - m_after.begin() + 1;
}

std::int64_t LineMap::nearestTo(std::int64_t line) const
{
    if (const auto number = numberOf(line))
        return *number;
    return replacementOf(std::clamp<std::int64_t>(line - 1, 0, std::ssize(m_kept))).begin + 1;
}

} // namespace kwb
