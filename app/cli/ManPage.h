#pragma once

#include <string>

namespace kwb {

/// The commands and options as sections of a man page, which the build puts into kwb(1).
std::string manPageSections();

} // namespace kwb
