#pragma once

#include "worker/execution/Checks.h"
#include "worker/execution/ListReader.h"
#include "worker/execution/PreparedLaunches.h"
#include "worker/execution/StepWatcher.h"
#include "worker/execution/TimingSampler.h"

namespace kwb {

/// Builds the kernels, times them, and checks their output, at one problem size n. The outcome is a
/// Point.
class Measurement
{
public:
    Measurement(Context &context, Monitor &monitor, Plan plan, MeasureOptions options);

    Point run();
    ArgumentList arguments();
    /// Reads part of a buffer, as the last run of the launches left it, or part of a list.
    Slice read(const ReadSlice &request);

    const Plan &plan() const { return m_plan; }
    const MeasureOptions &options() const { return m_options; }
    PreparedLaunches &launches() { return m_launches; }

private:
    /// Runs a pass in which the outputs are scanned after each time step.
    void watchSteps(TimingSampler &sampler);
    /// Adds the point's results, the findings about its output, its verdict and its status.
    void checkOutput(Point &point);
    /// Runs the launches that compute the check's expected output, on buffers of their own, and
    /// compares the two outputs.
    std::vector<CheckOutcome> checkByLaunches(const CheckPlan &check);

    Context &m_context;
    Monitor &m_monitor;
    Plan m_plan;
    MeasureOptions m_options;
    PreparedLaunches m_launches;
    std::optional<StepWatcher> m_watcher; ///< set if there are several time steps
    bool m_hasRun = false;
    std::optional<ListReader> m_list; ///< the list that is being read
};

} // namespace kwb
