#pragma once

#include <string>

namespace kwb {

/// The name and the meaning of an OpenCL error code, as in "CL_INVALID_ARG_SIZE (-51): ...". A
/// caller that knows the circumstances can give a more exact `meaning`.
std::string openClErrorText(int code, const char *meaning = nullptr);

} // namespace kwb
