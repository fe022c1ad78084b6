#pragma once

#include "control/results/FindingChanges.h"

#include <QString>

class QPalette;

namespace kwb {

/// One entry of the list of findings.
struct FindingCard {
    /// How the finding has fared since the run that the shown run repeats.
    enum class Change { New, Remains, Unchecked, Gone, None };

    MergedFinding merged; ///< has no points if only the earlier run reported it
    Change change = Change::None;
    std::string remark; ///< the sizes and the device, or why the finding could not be checked
    /// The lines of the shown run's source that the card links to: the finding's own, if it has
    /// one, then the related lines, and then the trail.
    std::vector<RelatedLine> places;

    bool isOfShownRun() const { return !merged.points.empty(); }
    /// The card as rich text, in which each link is an index into `places`. Only an open card has
    /// its trail and its advice.
    QString richText(bool isOpen, const QPalette &palette) const;
    QString plainText() const;
};

/// The cards of a run. With `changes`, new defects come first, and notes last.
std::vector<FindingCard> cardsOf(const Run &run, const FindingChanges *changes);

} // namespace kwb
