#pragma once

#include "worker/execution/BufferSet.h"
#include "worker/execution/PassRunner.h"

namespace kwb {

/// One point, from the build to the verdict.
class Measurement
{
public:
    /// Builds, checks every limit, and only then allocates.
    Measurement(Context &context, Monitor &monitor, Plan plan, MeasureOptions options);

    Point run();
    /// Of a buffer as the last pass left it.
    Slice read(const ReadSlice &request);

private:
    void inspect(Point &point);

    Monitor &m_monitor;
    Plan m_plan;
    MeasureOptions m_options;
    std::optional<BufferSet> m_buffers;
    std::vector<std::unique_ptr<Kernel>> m_kernels;
    PassRunner m_runner;
    std::vector<Finding> m_notes;
    Milliseconds m_buildTime{};
    Milliseconds m_transferTime{};
};

} // namespace kwb
