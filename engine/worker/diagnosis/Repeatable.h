#pragma once

#include <chrono>
#include <functional>

namespace kwb {

/// Tells a real effect of a choice between two settings from chance. `repeats` runs an experiment
/// again with the second setting or the first, and returns whether the outcome was as before. The
/// last run has the second setting.
///
/// A small launch whose output depends on the order of two warps has only two outcomes, so it takes
/// many equal ones to rule out chance. A few may differ, because another program on a GPU can
/// overwrite a pattern. A slow launch has too many orders to repeat one by chance, and is run less
/// often.
inline bool isRepeatable(const std::function<bool(bool isSecond)> &repeats)
{
    constexpr int mostRuns = 32;
    constexpr int runsPerMiss = 8;
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    int runs = 0;
    int misses = 0;
    do {
        for (const bool isSecond : {false, true}) {
            misses += repeats(isSecond) ? 0 : 1;
            ++runs;
        }
    } while (runs < mostRuns && misses * runsPerMiss <= mostRuns &&
             std::chrono::steady_clock::now() < end);
    return misses * runsPerMiss <= runs;
}

} // namespace kwb
