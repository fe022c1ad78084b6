#pragma once

#include <string_view>

// Remarks in a diagnosis's coverage on which other code acts.

namespace kwb {

/// A diagnosis with this remark has not shown that no operation makes a NaN or an infinity.
inline constexpr std::string_view lostOriginsRemark =
    "This kernel has bulk copies or matrix instructions, through which the trace cannot follow a "
    "value.";

} // namespace kwb
