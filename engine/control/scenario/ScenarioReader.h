#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// Parses and validates, but reads no other file. Throws InputError as "FILE:LINE: what is wrong".
Scenario parseScenario(const std::string &text, const std::filesystem::path &path);

/// A scenario file with its sources.
Scenario readScenario(const std::filesystem::path &path);

} // namespace kwb
