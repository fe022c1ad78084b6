#pragma once

#include <chrono>
#include <functional>

namespace kwb {

/// Tells a real effect from chance. `repeats` runs an experiment again, and returns whether its
/// outcome was the same. A small launch whose output depends on the order of two warps has only two
/// outcomes, so it takes many equal ones to rule out chance. A slow launch has too many orders to
/// repeat one by chance, and is run less often.
inline bool isRepeatable(const std::function<bool()> &repeats)
{
    constexpr int mostRepeats = 12;
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    for (int count = 1; repeats(); ++count) {
        if (count == mostRepeats || std::chrono::steady_clock::now() > end)
            return true;
    }
    return false;
}

} // namespace kwb
