#pragma once

#include "worker/execution/Checks.h"
#include "worker/execution/Execution.h"

namespace kwb {

/// One point, from the build to the verdict.
class Measurement
{
public:
    Measurement(Context &context, Monitor &monitor, Plan plan, MeasureOptions options);

    Point run();
    /// Of a buffer as the last pass left it.
    Slice read(const ReadSlice &request);

private:
    void inspect(Point &point);
    std::vector<CheckOutcome> checkByLaunches(const CheckPlan &check);

    Context &m_context;
    Monitor &m_monitor;
    Plan m_plan;
    MeasureOptions m_options;
    Execution m_execution;
};

} // namespace kwb
