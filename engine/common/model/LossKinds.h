#pragma once

#include "common/model/Finding.h"

namespace kwb {

/// The causes of lost speed that a profile names. Each name is the `kind` of a note.
enum class LossKind {
    Uncoalesced,
    BankConflicts,
    Divergence,
    Imbalance,
    AtomicContention,
    Spills,
    DoublePrecision,
    LowOccupancy
};
template <>
inline constexpr std::array enumNames<LossKind> = {
    "uncoalesced",       "bank-conflicts", "divergence",       "imbalance",
    "atomic-contention", "spills",         "double-precision", "low-occupancy"};

inline bool isLossNote(const Finding &finding)
{
    return fromName<LossKind>(finding.kind).has_value();
}

/// The warning that a kernel was measured, but that its lines could not be counted.
inline constexpr const char *notProfiledKind = "not-profiled";

} // namespace kwb
