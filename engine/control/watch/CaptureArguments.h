#pragma once

#include "control/watch/CaptureFolder.h"
#include "watch/channel/LaunchRecord.h"

namespace kwb {

/// A launch as a scenario, with what is needed to judge it.
struct CapturedLaunch {
    Scenario scenario;
    std::vector<std::string> bufferNames; ///< for each region; empty if it was left out
    std::vector<std::string> remarks;     ///< what the scenario lacks, in whole sentences
    bool mayLackTexture = false;
};

/// Adds the launch's sizes, arguments and buffers to a scenario from captureProgram(). Where the
/// signature is known, buffers and values get their names and types from it; the rest are bytes.
/// The buffers' files are taken from `files`. Throws InputError.
CapturedLaunch captureArguments(CapturedLaunch program, const LaunchRecord &launch,
                                const std::optional<Signature> &signature,
                                const std::filesystem::path &files, const CaptureFolder &capture);

} // namespace kwb
