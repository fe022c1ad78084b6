#pragma once

#include <algorithm>
#include <list>

namespace kwb {

/// Remembers the last few builds, so that a sweep compiles once and a long one does not pile up.
template <class Key, class Value>
class RecentCache
{
public:
    template <class Make>
    Value get(const Key &key, Make &&make)
    {
        const auto found = std::ranges::find(m_entries, key, &Entry::first);
        if (found != m_entries.end())
            m_entries.splice(m_entries.begin(), m_entries, found);
        else
            m_entries.emplace_front(key, make());
        if (m_entries.size() > capacity)
            m_entries.pop_back();
        return m_entries.front().second;
    }

private:
    using Entry = std::pair<Key, Value>;
    static constexpr std::size_t capacity = 16;
    std::list<Entry> m_entries;
};

} // namespace kwb
