#pragma once

#include "control/scenario/Scenario.h"
#include "control/scenario/guess/KernelUsage.h"

namespace kwb {

/// Whether the parameter takes an image of the buffer's kind.
bool suitsImage(const BufferSpec &buffer, const Parameter &parameter);
/// Adds an image that suits how the kernel uses an image, texture or surface parameter, unless the
/// scenario has one with the parameter's name. Returns the image's name.
std::string addGuessedImage(Scenario &scenario, const SourceSpec &source,
                            const Parameter &parameter, const KernelUsage &usage);
/// The power of n in the number of pixels that addGuessedImage() proposes.
int imageDegree(const Parameter &parameter, const KernelUsage &usage);
/// The argument for an OpenCL sampler parameter.
std::string guessSamplerArgument(const Parameter &parameter, const KernelUsage &usage);

} // namespace kwb
