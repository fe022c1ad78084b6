#pragma once

#include "control/scenario/FileUse.h"

// The part of fitToData() that concerns pixels: the channels that a buffer takes from a picture,
// and the formats and sizes of images. All functions throw InputError.

namespace kwb {

std::vector<UserText> numberTexts(const Shape &numbers);
/// The first `dimensions` sides of an extent, as a scenario states them.
std::vector<UserText> extentTexts(const Extent &extent, int dimensions);

/// Gives the buffer of a picture a shape with as many values for each pixel as the kernel seems to
/// use. Returns remarks on any conversion that loses or rearranges something.
std::vector<std::string> fitChannels(Scenario &scenario, const FileUse &file, bool isIndexedByRows);

/// If the format of the file's image is a guess, chooses the closest to the file's that the kernel
/// can access.
void fitImageFormat(Scenario &scenario, const FileUse &file);
/// If the buffer is an image that the file fills, and has no size, gives it the file's size. A file
/// without axes of its own, such as a raw one, gets the shape of the image's stated size.
void adoptImageSize(BufferSpec &buffer, FileUse &file);
/// Gives the images whose size or format is a guess those of the `main` file.
void fitOutputImages(Scenario &scenario, const FileUse &main);

/// Undoes these changes to a buffer, except where the user has changed it since.
void undoPixelFit(BufferSpec &buffer, const BufferSpec &before, const BufferSpec &after);

} // namespace kwb
