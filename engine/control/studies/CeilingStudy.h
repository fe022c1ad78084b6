#pragma once

#include "control/scenario/Catalog.h"
#include "control/studies/Sweep.h"

#include <deque>

namespace kwb {

/// Raises a device's ceilings to the rates that a series of a peak scenario has reached.
void raisePeaks(Peaks &peaks, const Series &series);

/// Measures those ceilings (peak rates) of a set-up's devices that its run needs and that are not
/// known yet, with the built-in scenarios of the family "peak". It publishes no points. A ceiling
/// whose measurement fails stays unknown.
class CeilingStudy : public Study
{
public:
    /// Whether the run compares its rates with ceilings: it is a profile, or a sweep of a scenario
    /// that states its bytes or operations.
    static bool isNeededFor(const Setup &setup);

    /// `known` has the stored ceilings of each of the set-up's devices.
    CeilingStudy(const Catalog &catalog, const Setup &setup, std::vector<Peaks> known);

    bool hasWork() const { return !m_pending.empty(); }
    /// The ceilings of each device, with those that have been measured so far.
    const std::vector<Peaks> &peaks() const { return m_peaks; }
    const std::vector<Series> &measured() const { return m_measured; }

    std::optional<Task> next(const WorkerSlot &workerSlot) override;
    void report(const WorkerSlot &workerSlot, Reply reply, Milliseconds wallTime) override;
    void cancel() override { m_pending.clear(); }
    StudyProgress progress(const WorkerSlot &workerSlot, const Progress &worker,
                           Milliseconds elapsed) const override;

private:
    struct Measurement {
        int device = 0; ///< an index into m_devices
        std::shared_ptr<Sweep> sweep;
    };

    void add(const Catalog &catalog, const char *scenario, int device);

    std::vector<Device> m_devices;
    std::vector<Peaks> m_peaks;
    std::int64_t m_firstN; ///< of the run that waits, which the progress shows
    std::deque<Measurement> m_pending;
    std::vector<Series> m_measured;
};

} // namespace kwb
