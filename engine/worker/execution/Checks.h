#pragma once

#include "common/model/Point.h"
#include "worker/execution/BufferSet.h"

// Each gives a finding for each way in which the check fails.

namespace kwb {

/// Against a reference that the host works out or was given.
std::vector<Finding> runCheck(const CheckPlan &check, const Point &point, BufferSet &buffers);

/// Against the buffers that the check's own launches have written.
std::vector<Finding> compareBuffers(const CheckPlan &check, BufferSet &actual,
                                    const BufferSet &expected);

} // namespace kwb
