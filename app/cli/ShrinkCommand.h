#pragma once

#include "BlockingSession.h"
#include "ExitStatus.h"

namespace kwb {

/// Carries out `kwb shrink`. `prepare` opens the target, and is called once the options have been
/// checked. Throws InputError.
ExitStatus shrinkTarget(BlockingSession &session, const std::function<Setup()> &prepare);

} // namespace kwb
