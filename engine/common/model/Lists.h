#pragma once

#include <algorithm>
#include <vector>

namespace kwb {

template <class Item>
void append(std::vector<Item> &items, const std::vector<Item> &more)
{
    items.insert(items.end(), more.begin(), more.end());
}

template <class Items, class Value, class Projection = std::identity>
bool contains(const Items &items, const Value &value, Projection projection = {})
{
    return std::ranges::find(items, value, projection) != std::ranges::end(items);
}

} // namespace kwb
