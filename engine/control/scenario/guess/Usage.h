#pragma once

#include "common/source/Outline.h"

#include <map>
#include <set>

namespace kwb {

/// The leading term of an upper bound: factor * n^degree.
struct Magnitude {
    int degree = 0;
    double factor = 1;

    auto operator<=>(const Magnitude &) const = default;
};

/// What a kernel's text shows about how it wants to be launched.
struct Usage {
    int dimensions = 1;
    /// Integer parameters that bound or stride an index.
    std::set<std::string> sizes;
    /// How far each pointer parameter is indexed.
    std::map<std::string, Magnitude> reach;
    /// Pointers that go where they could not be followed.
    std::set<std::string> lost;
    /// A constant by which a group id is multiplied, or the side of a local tile.
    std::optional<std::int64_t> tile;
    /// The element size of an `extern __shared__` array, or 0 if its type is not known.
    std::optional<std::int64_t> sharedElement;
};

struct UsageAssumptions {
    std::set<std::string> sizes; ///< the parameters that are n; other integers are 1
    double groupSide = 64;
};

/// Follows the kernel's index arithmetic once from top to bottom, into the functions that it calls,
/// with each work-item id as large as n. It is an estimate, and skips what it cannot read.
Usage usageOf(const Outline &outline, const Signature &signature,
              const UsageAssumptions &assumptions);

} // namespace kwb
