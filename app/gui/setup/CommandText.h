#pragma once

#include <QString>

namespace kwb {

class Workspace;

/// The kwb command for the current set-up, quoted for a POSIX shell. Throws InputError if that
/// set-up is not in files that kwb could read.
QString commandText(Workspace &workspace);

} // namespace kwb
