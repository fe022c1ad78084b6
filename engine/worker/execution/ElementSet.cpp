#include "worker/execution/ElementSet.h"

#include <algorithm>
#include <bit>

namespace kwb {
namespace {

constexpr std::int64_t bitsPerWord = 64;

} // namespace

void ElementSet::insert(std::int64_t index)
{
    if (has(index))
        return;
    m_words.resize(std::max<std::int64_t>(std::ssize(m_words), index / bitsPerWord + 1));
    m_words[index / bitsPerWord] |= std::uint64_t{1} << (index % bitsPerWord);
    ++m_size;
}

bool ElementSet::has(std::int64_t index) const
{
    return index / bitsPerWord < std::ssize(m_words) &&
           (m_words[index / bitsPerWord] >> (index % bitsPerWord) & 1) != 0;
}

std::optional<std::int64_t> ElementSet::firstIn(std::int64_t first, std::int64_t end) const
{
    end = std::min(end, std::ssize(m_words) * bitsPerWord);
    for (std::int64_t at = first; at < end; at += bitsPerWord - at % bitsPerWord) {
        if (const std::uint64_t rest = m_words[at / bitsPerWord] >> (at % bitsPerWord)) {
            const std::int64_t found = at + std::countr_zero(rest);
            return found < end ? std::optional(found) : std::nullopt;
        }
    }
    return std::nullopt;
}

std::optional<std::int64_t> ElementSet::lastIn(std::int64_t first, std::int64_t end) const
{
    end = std::min(end, std::ssize(m_words) * bitsPerWord);
    for (std::int64_t at = end - 1; at >= first; at -= at % bitsPerWord + 1) {
        if (const std::uint64_t rest = m_words[at / bitsPerWord]
                                       << (bitsPerWord - 1 - at % bitsPerWord)) {
            const std::int64_t found = at - std::countl_zero(rest);
            return found >= first ? std::optional(found) : std::nullopt;
        }
    }
    return std::nullopt;
}

} // namespace kwb
