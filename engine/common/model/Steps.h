#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A time step is one run of all launches. A solver repeats it many times, and between two steps
// exchanges the buffers that hold the old and the new state.

namespace kwb {

/// Two buffers whose names exchange their memory between steps.
struct Swap {
    std::string first;
    std::string second;
};

/// How often the launches are repeated.
struct StepPlan {
    std::int64_t count = 1;
    std::vector<Swap> swaps; ///< done in this order after each step but the last
};

/// What a buffer held after one step, or the extremes over several consecutive steps.
struct StepSample {
    std::optional<double> min;  ///< of the finite values; empty if there are none
    std::optional<double> max;  ///< likewise
    std::int64_t nonFinite = 0; ///< the largest number of NaNs and infinities after any one step
};

/// How the values in one buffer developed.
struct BufferHistory {
    std::string name;
    std::vector<StepSample> samples;
    /// The first step that left more non-finite values than there were at the start.
    std::optional<std::int64_t> firstBadStep;
};

/// How the outputs developed over the steps of a run.
struct StepHistory {
    std::int64_t count = 0;
    std::int64_t stepsPerSample = 1; ///< sample k starts at step k * stepsPerSample
    std::vector<BufferHistory> buffers;
};

} // namespace kwb
