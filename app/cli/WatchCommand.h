#pragma once

#include "control/session/UserRequest.h"

namespace kwb {

/// Carries out `kwb watch`. Returns 1 if a launch went wrong, and otherwise the program's own exit
/// status. Throws InputError before the program starts.
int watchProgram(const UserRequest &request, const std::filesystem::path &binFolder);

} // namespace kwb
