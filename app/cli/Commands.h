#pragma once

#include "Options.h"

namespace kwb {

/// Carries out the command. `binFolder` is where the program itself is. Throws InputError.
ExitStatus execute(const Options &options, const std::filesystem::path &binFolder);

} // namespace kwb
