#pragma once

#include "control/watch/CaptureArguments.h"

// Puts a launch's code into a capture. The functions throw InputError.

namespace kwb {

/// Copies the launch's program from `files` into the capture, with the headers that it includes and
/// the sources that its line information names. Returns a scenario with that program, its options
/// and a launch of the kernel, which has no arguments yet.
CapturedLaunch captureProgram(const LaunchRecord &launch, const std::filesystem::path &files,
                              const CaptureFolder &capture);

/// For a CUDA binary whose line information names a .cu file: such a scenario with that file as
/// its source, so that an edit of the file counts. It may not behave like the binary, since the
/// program's compiler options are unknown.
std::optional<Scenario> captureCudaSource(const LaunchRecord &launch,
                                          const std::filesystem::path &files,
                                          const CaptureFolder &capture);

/// The names of an OpenCL source's variables that keep their values from launch to launch.
std::vector<std::string> programScopeVariables(const LaunchRecord &launch,
                                               const std::filesystem::path &files);

} // namespace kwb
