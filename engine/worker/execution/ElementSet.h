#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace kwb {

/// A set of indices into a buffer. It takes a bit for each index up to its highest member.
class ElementSet
{
public:
    void insert(std::int64_t index);
    bool has(std::int64_t index) const;
    std::int64_t size() const { return m_size; }
    /// The lowest and the highest member from `first` up to, but not including, `end`.
    std::optional<std::int64_t> firstIn(std::int64_t first, std::int64_t end) const;
    std::optional<std::int64_t> lastIn(std::int64_t first, std::int64_t end) const;

private:
    std::vector<std::uint64_t> m_words;
    std::int64_t m_size = 0;
};

} // namespace kwb
