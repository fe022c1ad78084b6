#pragma once

#include "common/model/Device.h"
#include "common/model/Finding.h"
#include "common/platform/ChildProcess.h"

// Explains the failures that a worker cannot explain itself. `output` is the end of its stderr.

namespace kwb {

/// A message and advice for a worker that ended at once. Linux's dynamic loader names a missing
/// library in the worker's output, and Windows says only that one is missing.
std::pair<std::string, std::string> whyNotStarted(Api api, ProcessExit::Cause cause,
                                                  const std::string &output);

std::string crashAdvice(ProcessExit::Cause cause, Stage stage, const std::string &output);

/// Advice if a disk on which drivers' compilers keep their files is full. PoCL reports that as a
/// failed build, with an empty log.
std::optional<std::string> fullDiskAdvice();

} // namespace kwb
