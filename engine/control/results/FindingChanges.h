#pragma once

#include "control/results/Summary.h"

// Compares the findings of two runs of one case, between which the source may have been edited.

namespace kwb {

/// Whether a finding says that something is wrong: an error, a warning, or a profile's loss. Only
/// such findings are compared.
bool isDefect(const Finding &finding);

/// A defect of the earlier run that the later run does not report.
struct AbsentFinding {
    MergedFinding earlier;
    /// Why the later run cannot show that the defect is gone. Empty if it is gone.
    std::string whyUnchecked;
    std::optional<std::int64_t> laterLine; ///< where the defect's line is in the later source

    bool isGone() const { return whyUnchecked.empty(); }
};

struct FindingChanges {
    std::vector<MergedFinding> added;     ///< defects of the later run alone
    std::vector<MergedFinding> remaining; ///< defects of both runs, as the later run has them
    std::vector<AbsentFinding> absent;
    bool hasOtherArguments = false; ///< the scenarios differ in more than their sources

    std::int64_t uncheckedCount() const;
};

/// Matches the defects of two runs by kind, device and line, and follows lines through the edit.
FindingChanges compareFindings(const Run &earlier, const Run &later);

/// Why a point cannot show that a defect, which an earlier run had at the same size, is gone. Empty
/// if the point looked for that defect wherever it could be.
std::string whyUnchecked(const Finding &defect, const Point &later);

/// "1 finding is gone, 2 remain, and none is new."
std::string changesText(const FindingChanges &changes);

} // namespace kwb
