#pragma once

#include "common/model/Plan.h"

namespace kwb {

/// The time that a chunk aims for. Chunk times vary, so it is kept well below the watchdog.
inline Milliseconds chunkTarget(const MeasureOptions &options)
{
    return std::min(options.chunk.value_or(*MeasureOptions().chunk),
                    options.watchdog.value_or(Milliseconds::max()) / 4);
}

} // namespace kwb
