#pragma once

#include "worker/execution/LaunchQueue.h"
#include "worker/execution/PassRunner.h"
#include "worker/execution/StepArguments.h"

namespace kwb {

class StepWatcher;

/// Runs the time steps of a plan. A plan without time steps has just one.
///
/// A long step runs by itself, in chunks. Short steps are enqueued in batches that take about as
/// long as a chunk, so that the device never waits for the host, and the watchdog limits the whole
/// batch. A failure in a batch belongs to no known step. The engine then asks for another run, in
/// which the steps from that batch on run singly (MeasureOptions::singleStepsFrom).
class StepRunner
{
public:
    static constexpr std::int64_t maxBatch = 256; ///< steps

    /// The plan and the buffers, which must be allocated, must outlive this object.
    StepRunner(Context &context, Monitor &monitor, const Plan &plan, BufferSet &buffers,
               const MeasureOptions &options, Stage stage);

    /// Appends a launch. The kernel's arguments must be bound already. `paused` is given if the
    /// kernel pauses.
    void add(const LaunchPlan &launch, Kernel &kernel, const Kernel::Traits &traits,
             PausedLaunch *paused);
    /// Goes back to step 0, and undoes the swaps. The caller restores the buffers' contents.
    void rewind();
    /// Runs the steps from the next one up to, but not including, `end`. `watcher`, if given, looks
    /// at the buffers after each step. Its time is not counted.
    Pass runUntil(std::int64_t end, StepWatcher *watcher = nullptr);
    /// Runs all steps, or for a trial run only those up to the one that is being tried.
    Pass runAll(StepWatcher *watcher);
    /// Does the swaps that precede the next step.
    void prepareNextStep() { m_arguments.prepare(m_nextStep); }

private:
    std::int64_t nextBatchSize(std::int64_t end) const;
    Pass runSingleStep(StepWatcher *watcher);
    Pass runBatch(std::int64_t steps, StepWatcher *watcher);
    /// Divides a batch's time among the launches, in the proportions of the last single step.
    Pass shareOut(Milliseconds time, std::int64_t steps) const;
    void adaptBatchSize(std::int64_t steps, Milliseconds wallTime);
    PassPosition position() const;
    LaunchQueue &queue();

    Context &m_context;
    Monitor &m_monitor;
    std::int64_t m_stepCount;
    /// A swap may have the host rewrite pointers in a buffer, which must not be timed. And a kernel
    /// that pauses needs the host after each launch.
    bool m_mayBatch;
    MeasureOptions m_options;
    Stage m_stage;
    StepArguments m_arguments;
    /// Caps on the chunk size are meant for the step that timed out, so the steps before it run
    /// without them.
    PassRunner m_earlySteps;
    PassRunner m_laterSteps;
    std::vector<Kernel *> m_kernels; ///< of the launches that have any work-groups
    std::string m_onlyKernel;        ///< the name of the kernel, unless there are several
    std::unique_ptr<LaunchQueue> m_queue;

    int m_passNumber = 0;
    std::int64_t m_nextStep = 0;
    Pass m_lastSingleStep;
    Clock::time_point m_lastSingleStepAt;
    std::int64_t m_batchSize = 1;
    Clock::time_point m_firstStepEndedAt;
};

} // namespace kwb
