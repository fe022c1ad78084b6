#pragma once

#include "worker/faults/SourceFiles.h"

namespace kwb {

/// The bad accesses and races in a log of compute-sanitizer's memcheck or racecheck, one to a line
/// of the user's source. Its thread numbers count within a chunk, and so are left out.
std::vector<Finding> readSanitizerLog(std::string_view log, const SourceFiles &sources);

} // namespace kwb
