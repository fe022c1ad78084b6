#pragma once

#include "common/source/Outline.h"
#include "control/scenario/FileUse.h"

namespace kwb {

/// Whether the user has given the image a width and a height that do not depend on n.
bool hasFixedSize(const BufferSpec &buffer);

/// The images of a guessed launch whose fixed size says how large the launch is, described as if
/// they were files. That leaves out an image whose coordinates do not follow the work-item, such as
/// a filter's weights. `isInput` is false for an image that the kernel writes.
std::vector<FileUse> sizedImagesOf(const Scenario &scenario, const Outline &outline);

} // namespace kwb
