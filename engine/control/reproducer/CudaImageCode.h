#pragma once

#include "common/model/Plan.h"

// Writes the C++ expressions that call parts/cuda_images.h.

namespace kwb {

/// `pixelLayout` is the expression for the Layout of one pixel.
std::string cudaImageCode(const ImageLayout &image, bool isSurface, const std::string &pixelLayout);
/// A texture or a surface object for the image that the C++ variable `name` holds.
std::string cudaObjectCode(const BufferPlan &image, const std::string &name, bool isTexture);

} // namespace kwb
