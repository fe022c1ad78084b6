#pragma once

#include "common/model/Diagnosis.h"
#include "common/model/Finding.h"

#include <vector>

// Decides whether a smaller case has the same finding as the original. A kind and a line are not
// enough, because deleting a guard or an initialisation can make a new fault of that kind at that
// line. Such a fault hits work-items that were sound before, so the first work-item must stay the
// same, and the number of occurrences must not grow.

namespace kwb {

/// The kind of the finding that two devices compute different outputs.
inline constexpr std::string_view differenceKind = "devices-differ";

/// How closely a finding must resemble the one before an edit.
enum class Likeness {
    Similar,   ///< the same fault at the same place, for edits that run the user's own source
    SameEvent, ///< also in the same work-item and at the same address
    Identical  ///< also with the same operands
};

/// How much of two messages agrees.
enum class MessageMatch { None, FirstSentence, Wording, Exact };

/// The details of a finding that are the same in every run, and so can serve as evidence.
struct SteadyDetails {
    MessageMatch message = MessageMatch::Exact;
    bool place = true; ///< the first work-item and the first element
    bool count = true;

    /// Drops the details in which two runs of one case disagree.
    void restrictTo(const Finding &first, const Finding &second);
};

/// Whether the findings have the same kind, line and buffer, and both or neither arose in a build.
bool isSameSite(const Finding &a, const Finding &b);
/// Whether `found` is still the finding `known`. Counts are compared only if `countsAreWhole`.
bool isSameFinding(const Finding &known, const Finding &found, Likeness likeness,
                   const SteadyDetails &steady, bool countsAreWhole);

/// Whether the finding is the way in which an ordinary run ended, such as a crash, and not a fault
/// that an instrument of a diagnosis has found.
bool isOutcomeOfRun(const Finding &finding);
/// Whether a case can be shrunk for this finding.
bool isShrinkable(const Finding &finding);
/// The kinds that --kind accepts.
std::vector<std::string> shrinkableKinds();

} // namespace kwb
