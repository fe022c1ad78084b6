#pragma once

#include "common/model/Device.h"

#include <algorithm>
#include <cstdlib>

namespace kwb {

/// The local memory that a work-group may have if its kernel declares it as an array of fixed size.
/// NVIDIA's OpenCL reports 48 KiB, and refuses larger arguments. But at compute capability 9.0, its
/// drivers from 580 on let an array take as much as CUDA allows.
inline std::int64_t localArrayBytes(const Device &device)
{
    constexpr std::int64_t limitOfCuda = 227 << 10;
    const bool takesMore =
        device.api == Api::OpenCl && device.computeCapability == 90 &&
        std::strtol(&device.driver[device.driver.rfind(' ') + 1], nullptr, 10) >= 580;
    return std::max(device.localBytes, takesMore ? limitOfCuda : 0);
}

} // namespace kwb
