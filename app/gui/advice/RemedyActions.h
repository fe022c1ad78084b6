#pragma once

#include "common/model/Remedy.h"

// The one place where the window does what a remedy says.

namespace kwb {

class Workspace;

/// What some advice is about: the run that is shown, or the open project as it is now.
enum class AdviceSubject { ShownRun, Project };

/// The remedies that the window can carry out now, in order, and each label only once.
std::vector<Remedy> offered(const Workspace &workspace, std::vector<Remedy> remedies,
                            AdviceSubject subject = AdviceSubject::ShownRun);

/// Makes the remedy's changes and starts its command. If the user must choose a value, it only
/// shows the field. A failure becomes a notice.
void carryOut(Workspace &workspace, const Remedy &remedy);

} // namespace kwb
