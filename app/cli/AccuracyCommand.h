#pragma once

#include "Options.h"
#include "Session.h"

namespace kwb {

/// Throws InputError.
ExitStatus measureAccuracy(const Options &options, Session &session);

} // namespace kwb
