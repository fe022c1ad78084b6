#pragma once

#include "common/source/Outline.h"
#include "control/scenario/FileUse.h"

// Adapts a scenario's guesses, the sizes and arguments that the user did not give, to the shapes of
// its data files. The files must have been loaded. These functions throw InputError.

namespace kwb {

/// The result of fitToData().
struct DataFit {
    std::optional<std::int64_t> n;    ///< the problem size, if the data determines it
    std::vector<std::string> remarks; ///< for the user
};

/// Uses the files' shapes to set the size arguments and launch sizes that are still guessed to be
/// n, and the counts of the other buffers. If the kernel indexes a file's buffer up to n, the
/// buffer's count is set so that an n too large for the file is an error. `largestN` is the end of
/// the user's range, if the user gave one.
DataFit fitToData(Scenario &scenario, const Outline &outline, std::optional<std::int64_t> largestN);

/// Undoes fitToData(), which turned `before` into `after`. Values of `body` that the user has
/// changed since then are kept.
void undoDataFit(ScenarioBody &body, const ScenarioBody &before, const ScenarioBody &after);

} // namespace kwb
