#pragma once

#include "common/source/Outline.h"

namespace kwb {

/// Source that brings back the texture and surface references which CUDA 12 removed, as in
/// "texture<float, 2> photo;". Each reference becomes a variable that holds an object. The source
/// needs NVRTC's -default-device, which also makes such a variable a __device__ variable. It is
/// empty if the file declares no reference.
std::string textureReferencePrelude(const Outline &outline);

} // namespace kwb
