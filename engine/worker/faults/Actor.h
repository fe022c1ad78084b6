#pragma once

#include "common/model/Plan.h"

namespace kwb {

/// A work-item, by the numbers of its group and within it, each with x fastest.
struct Actor {
    std::int64_t group = 0;
    int item = 0;

    static Actor of(const Extent &globalId, const LaunchPlan &launch)
    {
        Actor actor;
        for (int d = 2; d >= 0; --d) {
            actor.group = actor.group * launch.groups[d] + globalId[d] / launch.local[d];
            actor.item =
                static_cast<int>(actor.item * launch.local[d] + globalId[d] % launch.local[d]);
        }
        return actor;
    }

    Extent globalId(const LaunchPlan &launch) const
    {
        Extent id{};
        std::int64_t groups = group;
        std::int64_t items = item;
        for (int d = 0; d < 3; groups /= launch.groups[d], items /= launch.local[d], ++d)
            id[d] = groups % launch.groups[d] * launch.local[d] + items % launch.local[d];
        return id;
    }

    bool operator==(const Actor &) const = default;
};

} // namespace kwb
