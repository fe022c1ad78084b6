#pragma once

#include "worker/execution/Backend.h"

namespace kwb {

/// Answers requests on stdin and stdout until the engine goes. Gives the exit status.
int serve(Backend &backend);

} // namespace kwb
