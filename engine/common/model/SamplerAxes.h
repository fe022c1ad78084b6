#pragma once

#include "common/model/Image.h"

#include <algorithm>

namespace kwb {

/// The sampler's addressing along x, y or z, which are the axes 0 to 2.
inline Addressing addressingAlong(const Sampler &sampler, std::size_t axis)
{
    const std::size_t listed = std::min(axis, sampler.laterAxes.size());
    return listed == 0 ? sampler.addressing : sampler.laterAxes[listed - 1];
}

} // namespace kwb
