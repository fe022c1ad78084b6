#pragma once

#include "common/model/Remedy.h"

#include <QString>

// Words remedies for the window, as common/model/Remedies.h does for a command line. The texts are
// plain, and may contain the user's own names.

namespace kwb {

/// Whether the user must enter or confirm something, so that the window can only lead there.
bool needsUser(const Remedy &remedy);

/// The text of a button, such as "Run in Chunks". It ends in "…" if a field or a dialog follows.
QString labelOf(const Remedy &remedy);
/// What pressing the button does, in sentences.
QString explanationOf(const Remedy &remedy);

} // namespace kwb
