#pragma once

#include "control/shrink/KeptCode.h"

namespace kwb {

/// What is wrong or suspicious in a source, as texts that stay the same while other lines change.
/// A candidate with a hazard that its parent lacks is rejected without a run:
/// - an error, or a warning of an uninitialised value or the like;
/// - a variable that nothing writes, or a loop that nothing can end;
/// - an operand of the finding's line that has become a constant, which would hide the cause;
/// - if the finding has no line, a math call or a divisor that has become a constant. A compiler
///   evaluates those itself, and might fail there as it does at the original's place.
std::set<std::string> hazardsOf(const ParsedSource &source, const KeptCode &kept,
                                const ShrinkGoal &goal);

} // namespace kwb
