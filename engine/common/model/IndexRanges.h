#pragma once

#include "common/model/Finding.h"

#include <algorithm>

namespace kwb {

/// Widens the range to include another. Either may be empty.
inline void extendRange(std::optional<IndexRange> &range, const std::optional<IndexRange> &by)
{
    if (range && by)
        range = {std::min(range->lowest, by->lowest), std::max(range->highest, by->highest)};
    else if (by)
        range = by;
}

} // namespace kwb
