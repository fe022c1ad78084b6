#pragma once

#include "common/model/Plan.h"

// Writes the C++ expressions that call parts/opencl_images.h.

namespace kwb {

bool usesImagesOrSamplers(const Plan &plan);
/// `pixelLayout` is the expression for the Layout of one pixel.
std::string openClImageCode(const ImageLayout &image, const std::string &pixelLayout);
std::string openClSamplerCode(const Sampler &sampler);

} // namespace kwb
