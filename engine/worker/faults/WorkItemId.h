#pragma once

#include "common/model/Plan.h"

#include <algorithm>

namespace kwb {

/// Identifies a work-item by the number of its work-group and its number within that group. Both
/// are counted with x varying fastest.
struct WorkItemId {
    std::int64_t group = 0;
    int item = 0;

    static WorkItemId fromGlobalId(const Extent &globalId, const LaunchPlan &launch)
    {
        WorkItemId workItem;
        for (int d = 2; d >= 0; --d) {
            const std::int64_t place = globalId[d] - launch.offset[d];
            workItem.group = workItem.group * launch.groups[d] + place / launch.local[d];
            workItem.item =
                static_cast<int>(workItem.item * launch.local[d] + place % launch.local[d]);
        }
        return workItem;
    }

    Extent globalId(const LaunchPlan &launch) const
    {
        Extent id = launch.offset;
        std::int64_t groups = group;
        std::int64_t items = item;
        for (int d = 0; d < 3; groups /= launch.groups[d], items /= launch.local[d], ++d)
            id[d] += groups % launch.groups[d] * launch.local[d] + items % launch.local[d];
        return id;
    }

    /// Work-items are numbered as in a whole group, so a partial group lacks some numbers.
    bool exists(const LaunchPlan &launch) const
    {
        return !launch.partialGroups ||
               std::ranges::equal(globalId(launch), launch.globalEnd(), std::less());
    }

    bool operator==(const WorkItemId &) const = default;
};

} // namespace kwb
