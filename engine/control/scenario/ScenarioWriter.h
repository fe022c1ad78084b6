#pragma once

#include "control/scenario/Scenario.h"

namespace kwb {

/// The text of a scenario file that is to be saved in `folder`. Relative paths are rewritten to
/// start there; without a folder they stay as they are.
std::string toToml(const Scenario &scenario, const std::optional<std::filesystem::path> &folder);

} // namespace kwb
