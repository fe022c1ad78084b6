#pragma once

// Words that a diagnosis writes into its results, and that a comparison of two runs looks for.

namespace kwb {

/// The remark of a pass that had not run when the user stopped the diagnosis.
inline constexpr const char *stoppedRemark = "The diagnosis was stopped.";
/// Marks a finding that showed only with other data than the scenario has.
inline constexpr const char *harsherDataPhrase = "It shows with harsher data";

} // namespace kwb
