#pragma once

#include "common/protocol/Messages.h"

namespace kwb {

/// A finding for each error in the log of Clang (OpenCL) or NVRTC, with its file and line. A log
/// in any other form becomes one finding. `source` is the text that was compiled: NVIDIA's OpenCL
/// ignores its #line marks, so they are applied here.
Failure buildFailure(std::string_view log, const std::string &fileName,
                     std::string_view source = {});

/// The program's text behind a #line mark, so that compilers name the user's file.
std::string markedText(const Program &program);

} // namespace kwb
