#pragma once

#include "worker/pause/FlatKernel.h"

namespace kwb {

/// A loop that goes on while a counter, which moves by a constant step, compares in some way with
/// a bound that the loop does not change.
struct CountedLoop {
    std::size_t latch = 0;
    std::size_t testIndex = 0; ///< of the comparison in the latch's code
    std::string tested;        ///< the register that is compared
    std::string comparison;    ///< "ne", "lt", "le", "gt" or "ge", with `tested` on the left
    std::string bound;
    std::string type; ///< "s32", "u32", "s64" or "u64"
    std::int64_t step = 0;
    /// In the first turn, `tested` is the sum of `offset`, of `addend` unless that is empty, and of
    /// the value with which `counter` enters the loop.
    std::string counter;
    std::string addend;
    std::int64_t offset = 0;
    std::optional<std::int64_t> turns; ///< set if the loop is known to make only a few

    using Definitions = std::map<std::string, std::vector<const PtxStatement *>>;

    /// Empty if the loop has another form. `definitions` are those of the whole kernel.
    static std::optional<CountedLoop> of(const FlatKernel &kernel, const FlatLoop &loop,
                                         const Definitions &definitions);
};

} // namespace kwb
