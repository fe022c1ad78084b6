#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kwb {

/// The values of n in a sweep, in the order in which they run.
struct Range {
    static constexpr std::size_t maxPoints = 100'000;

    std::vector<std::int64_t> values;
    /// From "1024:auto": the values double, and the sweep stops once a point is large enough.
    bool openEnded = false;
    /// How an ambiguous text was read, for the user to see.
    std::string note;

    /// The last n; of an open-ended range, the one that it starts with.
    std::int64_t lastGiven() const { return openEnded ? values.front() : values.back(); }

    /// "85M", "2^20", "28,931,225", "[1e3, 1e4]", "1e3:1e9:x10", "0:100:+10". Throws InputError.
    static Range parse(std::string_view typed);
};

} // namespace kwb
