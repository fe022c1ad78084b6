#pragma once

#include <string>

namespace kwb {

/// The TOML that toToml wrote, with the comments of the file that its scenario came from. Each goes
/// with its key or table; where that is gone, with the table around it, or else to the end.
std::string withComments(const std::string &written, const std::string &original);

} // namespace kwb
