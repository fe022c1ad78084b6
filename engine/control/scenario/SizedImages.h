#pragma once

#include "common/source/Outline.h"
#include "control/scenario/FileUse.h"

// Lets the size of an image decide the other guesses of a launch.

namespace kwb {

/// Whether the user has given the image a width and a height that do not depend on n.
bool hasFixedSize(const BufferSpec &buffer);

/// The images of a guessed launch whose fixed size says how large the launch is, described as if
/// they were files. That leaves out an image whose coordinates do not follow the work-item, such as
/// a filter's weights. `isInput` is false for an image that the kernel writes.
std::vector<FileUse> sizedImagesOf(const Scenario &scenario, const Outline &outline);

/// Gives each image that was `guessed` to be a multiple of n wide that multiple of the main file's
/// size. The kernel writes such an image at scaled coordinates.
void scaleOutputImages(Scenario &scenario, const std::vector<BufferSpec> &guessed,
                       const FileUse &main);

/// Whether the guessed launch may be rounded up to whole groups, because the kernel compares its
/// position with a size before each store, and never asks for the size of the launch.
bool toleratesSurplusItems(const Scenario &scenario, const Outline &outline);

} // namespace kwb
