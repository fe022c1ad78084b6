#pragma once

#include "control/scenario/Setup.h"
#include "control/studies/Study.h"

#include <memory>

namespace kwb {

/// The study for the set-up's purpose. `unbuildable` is for a kernel file that failed already when
/// its parameters were asked for.
std::shared_ptr<Study> makeStudy(Setup setup, std::optional<Failure> unbuildable = std::nullopt);

} // namespace kwb
