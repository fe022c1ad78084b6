#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// What the window shows in place of a binary's bytes: the text of PTX, and otherwise a description
/// of the file, its kernels and what can be done with them. Throws InputError.
std::string binaryViewOf(ProgramForm form, const FileView &file, const std::string &name);

} // namespace kwb
