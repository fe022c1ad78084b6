#pragma once

#include <string>

namespace kwb {

/// The name and the meaning of an OpenCL error code, such as "CL_INVALID_ARG_SIZE (-51): ...".
std::string openClErrorText(int code);

} // namespace kwb
