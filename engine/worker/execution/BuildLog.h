#pragma once

#include "common/protocol/Messages.h"

namespace kwb {

/// A finding for each error in the log of Clang (OpenCL) or NVRTC, with its file and line. A log
/// in any other form becomes one finding.
Failure buildFailure(std::string_view log, const std::string &fileName);

/// The program's text behind a #line mark, so that compilers name the user's file.
std::string markedText(const Program &program);

} // namespace kwb
