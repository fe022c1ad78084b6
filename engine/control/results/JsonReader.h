#pragma once

#include "control/results/Run.h"

#include <filesystem>

// The way back from JsonReport. These throw InputError. What a file leaves out stays unknown: a run
// without its set-up can be shown and compared, but has no sources.

namespace kwb {

Run runFromJson(std::string_view text);
Point pointFromJson(std::string_view text);
Run readRun(const std::filesystem::path &file);

} // namespace kwb
