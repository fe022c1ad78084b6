#pragma once

#include "common/model/Remedy.h"
#include "control/scenario/Scenario.h"

// Changes to the guesses of a scenario that has a single launch. A guess is an argument or a size
// that the program chose because the user did not give it.

namespace kwb {

/// A new value for one guess.
struct GuessChange {
    /// What is changed: a scalar or local-memory argument, a buffer's count or contents (fill), or
    /// the launch's group size, global size or shared memory.
    enum class Part { Value, Count, Fill, Local, Global, Shared };

    Part part = Part::Value;
    std::string name; ///< the parameter, for Value, Count and Fill
    std::string text;

    bool operator==(const GuessChange &) const = default;
};

/// Changes that are tried together.
using Revision = std::vector<GuessChange>;

/// Applies the changes. The new values are still marked as guessed.
Scenario revised(Scenario scenario, const Revision &revision);
/// Adds the changes in `more`, each of which replaces any earlier change to the same guess.
void extend(Revision &revision, const Revision &more);
/// The changes that would undo `revision` after it was applied to `scenario`.
Revision inverseOf(const Revision &revision, Scenario scenario);
/// Such as "beta = 0.5 and a count of n * n for 'x'".
std::string revisionText(const Revision &revision);
/// Makes the same changes, as the user's own.
Remedy remedyFor(const Revision &revision);

} // namespace kwb
