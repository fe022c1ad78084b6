#pragma once

#include "control/scenario/guess/Usage.h"

namespace kwb {

/// What is known of an expression's value.
struct Estimate {
    using Names = std::set<std::string>;

    Magnitude bound;
    bool constant = false;
    bool varies = false;  ///< with the work-item or a loop
    bool fromId = false;  ///< with the work-item
    bool groupId = false; ///< it is a group id, and nothing else
    Names parameters;     ///< that it is made of
    Names sizers;         ///< parameters that are sizes if this becomes an index
    std::string pointer;  ///< the buffer that it points into; `bound` is then the offset

    static Estimate exactly(double value) { return {{0, value}, true}; }
    /// Takes in where `other` came from, with a new bound.
    Estimate with(const Estimate &other, Magnitude newBound) const;
    /// For an arithmetic operator, or "max".
    Estimate apply(std::string_view operation, const Estimate &right) const;
};

} // namespace kwb
