#pragma once

#include "worker/execution/ChunkPlanner.h"
#include "worker/execution/Monitor.h"

namespace kwb {

class PausedLaunch;

/// The times of one pass, in which every launch of a plan runs once for each time step.
struct Pass {
    std::vector<LaunchTime> launches;
    std::vector<ChunkTime> chunks; ///< only some, if there are many time steps
    Milliseconds time{};
    Milliseconds compiling{}; ///< the time of the chunks in which the driver also compiled
    std::int64_t chunkCount = 0;
    std::int64_t pauses = 0;
};

/// How far a measurement has come, for reporting its progress.
struct PassPosition {
    int pass = 0;
    std::int64_t step = 0;
    std::int64_t stepCount = 1;
    std::optional<Milliseconds> timePerStep; ///< wall time, once it is known

    /// The share of the pass that is done when the share `ofStep` of this step is.
    double fraction(double ofStep) const;
    std::optional<Milliseconds> timeLeft(double ofStep) const;
};

/// Runs the launches of one time step in order, each in parts called chunks. A chunk that takes
/// longer than the watchdog, which is the user's time limit, fails the run.
class PassRunner
{
public:
    /// The monitor measures wall time, which includes the time to wake threads, so its deadline is
    /// this much later than the watchdog. A chunk that ends in between is judged by its device
    /// time.
    static constexpr Milliseconds watchdogGrace{50};

    /// `stage` is Launch, or Check for launches that compute the expected output.
    PassRunner(const Device &device, MeasureOptions options, Monitor &monitor, Stage stage);

    /// Appends a launch. The kernel's arguments must be bound already. `paused` is given if the
    /// kernel pauses.
    void add(const LaunchPlan &plan, Kernel &kernel, const Kernel::Traits &traits,
             PausedLaunch *paused = nullptr);
    Pass run(const PassPosition &position);

private:
    /// One launch, with its kernel and its chunk planner.
    struct Launch {
        const LaunchPlan *plan;
        Kernel *kernel;
        Kernel::Traits traits;
        std::optional<ChunkPlanner> planner; ///< empty if the launch is not chunked
        PausedLaunch *paused;
    };

    void runLaunch(int index, Pass &pass);
    void enqueue(const Launch &launch, const Chunk &chunk);
    /// Waits for the chunk, resumes it for as long as it pauses, and adds its times to the pass.
    Milliseconds finishChunk(int index, const Chunk &chunk, Pass &pass);
    Milliseconds waitForChunk(int index, const Chunk &chunk);
    /// The failure for a chunk that ran too long. `what` ends the message's sentence, as in
    /// "overran the 2 s watchdog".
    Failure overrunFailure(int index, const Chunk &chunk, const std::string &what) const;
    void reportProgress(int index, const Chunk &chunk, Milliseconds time);

    const Device &m_device;
    MeasureOptions m_options;
    Monitor &m_monitor;
    Stage m_stage;
    std::vector<Launch> m_launches;
    PassPosition m_position;
};

} // namespace kwb
