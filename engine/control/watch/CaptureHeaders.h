#pragma once

#include "control/watch/CaptureFolder.h"
#include "control/watch/MacroIncludes.h"

namespace kwb {

/// Copies the headers that a program includes, and adds their folder to the scenario. The program's
/// own texts are files of the capture. A header is stored under the name by which it is included,
/// so the capture does not show where it came from. An #include is rewritten if that name would
/// lead elsewhere.
void captureHeaders(const MacroIncludes &program, const CaptureFolder &capture, Scenario &scenario);

} // namespace kwb
