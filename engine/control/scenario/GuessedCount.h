#pragma once

#include "common/model/Expression.h"
#include "control/scenario/Scenario.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace kwb {

/// A buffer's guessed element count, approximated as factor * n^degree.
struct GuessedCount {
    std::string text;
    int degree = 0; ///< the power of n; 0 if the count is constant or uses any other name
    std::int64_t factor = 1;

    explicit GuessedCount(const BufferSpec &buffer) : text(buffer.guessedCount)
    {
        constexpr std::int64_t probeN = 4096;
        if (text.empty() ||
            !std::ranges::all_of(namesIn(text), [](auto &name) { return name == "n"; }))
            return;
        const auto count = [&](std::int64_t n) { return std::fmax(static_cast<double>(at(n)), 1); };
        degree = static_cast<int>(std::lround(std::log2(count(probeN) / count(probeN / 2))));
        factor = std::max<std::int64_t>(std::llround(count(probeN) / std::pow(probeN, degree)), 1);
    }

    std::int64_t at(std::int64_t n) const
    {
        return evaluate(text, [n](const std::string &) { return n; });
    }

    /// The largest n at which the count is at most `elements`.
    std::int64_t largestWithin(std::int64_t elements) const
    {
        const double root = std::pow(static_cast<double>(elements), 1.0 / degree);
        const auto sizes =
            std::views::iota(std::int64_t{1}, static_cast<std::int64_t>(2 * root) + 1);
        const auto fits = [&](std::int64_t n) { return at(n) <= elements; };
        return *std::ranges::partition_point(sizes, fits) - 1;
    }
};

} // namespace kwb
