#pragma once

#include "control/scenario/Includes.h"
#include "control/watch/CaptureFolder.h"

namespace kwb {

/// Copies the headers that the texts include, and adds their folder to the scenario. The texts are
/// files of the capture. A header is stored under the name by which it is included, so the capture
/// does not show where it came from. An #include is rewritten if that name would lead elsewhere.
void captureHeaders(const std::vector<SourceText> &texts,
                    const std::vector<std::filesystem::path> &folders, const CaptureFolder &capture,
                    Scenario &scenario);

} // namespace kwb
