#pragma once

#include "common/model/Point.h"
#include "control/scenario/guess/GuessReview.h"
#include "control/scenario/guess/Revision.h"

#include <span>

// Rewrites the findings of a diagnosis so that the kernel is not blamed for guesses, which stand in
// for arguments that the user did not give. A point is the result at one size n.

namespace kwb {

/// The kind of the note that replaces a finding which disappeared with a better guess.
inline constexpr std::string_view revisedGuessKind = "revised-guess";
/// The kind of the note that replaces a finding which cannot be judged without the real arguments.
inline constexpr std::string_view uncertainGuessKind = "uncertain-guess";

/// A revision of the guesses that made a finding disappear.
struct AcceptedRevision {
    Finding cleared; ///< the finding that disappeared
    Revision revision;
    Revision inverse; ///< restores the earlier guesses
};

/// Whether one of the findings is an error that has a source line.
bool hasErrorWithLine(const std::vector<Finding> &findings);
/// The point's errors and warnings that bad arguments can cause. If an error has a source line,
/// findings without a line are left out, because they are symptoms of that error.
std::vector<Finding> problemsOf(const Point &point);

/// Adds a note that says which guess was changed, and how the user can undo the change.
void addRevisionNote(Point &point, const AcceptedRevision &accepted);
/// Turns the findings that depend on guesses into notes. If no error is left to explain a failing
/// status, the point is marked as skipped. `groupsWereWrong` says that the guessed work-group size
/// had to be revised.
void demoteUncertainFindings(Point &point, const GuessReview &review, bool groupsWereWrong);
/// Turns a crash without a source line into a note if buffers were enlarged. A size that was learnt
/// from only part of a launch may still be too small, and so may explain the crash.
void demoteUnexplainedCrash(Point &point, std::span<const AcceptedRevision> revisions);
/// Adds a note that names the variables which are zero for want of a value, if there are any.
void noteUnsetVariables(Point &point, const Scenario &scenario);
/// Removes the symptoms that guessed arguments explain, and marks a failed point as skipped.
void markInconclusive(Point &point);
/// Selects what to report of the findings that appeared when `stress` gave the buffers input data
/// that is more likely to expose a bug. Most kinds of fault are left out, because the kernel's real
/// data may never look like that.
std::vector<Finding> findingsUnderStress(const GuessReview &review,
                                         const std::vector<Finding> &findings,
                                         const Revision &stress);

} // namespace kwb
