#pragma once

#include "control/studies/Sweep.h"

namespace kwb {

/// Profiles a kernel at one n, on each device in turn. A sweep first measures the unchanged kernel,
/// with all that a sweep does about timeouts and guessed arguments. A separate request then counts
/// by line, so that a failure of the counting does not lose the measurement.
class ProfileStudy : public Study
{
public:
    explicit ProfileStudy(Setup setup) : m_sweep(std::move(setup)) {}

    std::optional<Task> next(const WorkerSlot &workerSlot) override;
    void report(const WorkerSlot &workerSlot, Reply reply, Milliseconds wallTime) override;
    void cancel() override;
    StudyProgress progress(const WorkerSlot &workerSlot, const Progress &worker,
                           Milliseconds elapsed) const override;

private:
    /// A sweep that shows its set-up.
    struct PlainSweep : Sweep {
        using Sweep::setup;
        using Sweep::Sweep;
    };

    /// Publishes the sweep's finished points, except for a timed one, whose counting it starts.
    void collect();
    void finish(const Point &counted);

    PlainSweep m_sweep;
    Measure m_lastRequest; ///< of the sweep
    SeriesPoint m_measured;
    std::optional<TimeoutTriage> m_counting;
};

} // namespace kwb
