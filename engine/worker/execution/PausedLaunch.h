#pragma once

#include "worker/execution/Backend.h"
#include "worker/pause/pause_state.h"

namespace kwb {

/// The note for a kernel that was to pause and cannot, or cannot everywhere.
std::optional<Finding> notPausedNote(const std::string &kernel, const PausableKernel &pausable);

/// Owns the saved state of a launch whose kernel pauses, and prepares each of its submissions.
class PausedLaunch
{
public:
    /// The kernel must pause, and its arguments must be bound already.
    PausedLaunch(Context &context, const LaunchPlan &launch, Kernel &kernel,
                 const Kernel::Traits &traits, const MeasureOptions &options);

    /// Starts the clock of MeasureOptions::pauseLimit.
    void beginLaunch();
    /// Call this before a chunk is first submitted.
    void beginChunk();
    /// Call this when the chunk has returned. Returns whether it must be submitted again. Throws
    /// WorkError once the launch has run for longer than the limit.
    bool prepareResume();
    /// How often threads have been paused since beginLaunch().
    std::int64_t pauses() const { return m_pauses; }
    /// The note `paused`, if the kernel has ever paused.
    std::optional<Finding> note() const;

private:
    void writeHeader(const PauseHeader &header);

    std::string m_kernelName;
    Milliseconds m_slice;
    std::optional<Milliseconds> m_limit;
    PauseSchedule m_schedule;
    std::unique_ptr<DeviceBuffer> m_state;
    std::unique_ptr<DeviceBuffer> m_table; ///< the start of m_state
    Clock::time_point m_begunAt;
    std::int64_t m_pauses = 0;
    std::int64_t m_mostPauses = 0;
};

} // namespace kwb
