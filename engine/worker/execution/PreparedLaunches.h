#pragma once

#include "worker/execution/BufferSet.h"
#include "worker/execution/PausedLaunch.h"
#include "worker/execution/StepRunner.h"

#include <list>

namespace kwb {

/// Launches that are ready to run: their kernels are built, checked against the device's limits,
/// and bound to buffers that this object owns.
class PreparedLaunches
{
public:
    using Builder = std::function<std::vector<std::unique_ptr<Kernel>>()>;

    /// The plan and the launches must outlive this object. Nothing is allocated until all limits
    /// have been checked. `stage` is Launch, or Check for launches that compute the expected
    /// output. `builder`, if given, makes the kernels in place of the context.
    PreparedLaunches(Context &context, Monitor &monitor, const Plan &plan,
                     const std::vector<LaunchPlan> &launches, const MeasureOptions &options,
                     Stage stage, const Builder &builder = {});

    /// Restores the buffers' initial contents, and runs every time step. `watcher`, if given, looks
    /// at the buffers after each step.
    Pass runPass(StepWatcher *watcher = nullptr);
    /// Goes back to step 0, with the buffers' initial contents.
    void rewind();
    StepRunner &steps() { return *m_runner; }

    BufferSet &buffers() { return *m_buffers; }
    std::vector<Finding> notes() const;
    const std::vector<ValueArgument> &values() const { return m_values; }
    Milliseconds buildTime() const { return m_buildTime; }
    Milliseconds fillTime() const { return m_fillTime; }

private:
    /// Returns null, and notes the reason if there is one, unless the kernel pauses.
    PausedLaunch *addPausing(Context &context, const LaunchPlan &launch, Kernel &kernel,
                             const Kernel::Traits &traits, const MeasureOptions &options);

    Monitor &m_monitor;
    std::optional<BufferSet> m_buffers;
    std::vector<std::unique_ptr<Kernel>> m_kernels;
    /// Clearing this buffer evicts the other buffers from the device's cache.
    std::unique_ptr<DeviceBuffer> m_cacheFlushBuffer;
    std::list<PausedLaunch> m_pausedLaunches;
    std::optional<StepRunner> m_runner;
    Milliseconds m_watchdog;
    bool m_isFirstPass = true;
    std::vector<Finding> m_notes;
    std::vector<ValueArgument> m_values;
    Milliseconds m_buildTime{};
    Milliseconds m_fillTime{};
};

} // namespace kwb
