#pragma once

#include "common/model/Diagnosis.h"
#include "common/model/Finding.h"
#include "control/scenario/Range.h"
#include "control/scenario/Scenario.h"

namespace kwb {

/// A sweep measures the kernel at each size n of a range, a limit search looks for the n at which
/// the kernel starts to fail, a diagnosis looks for faults at one n, and a profile counts by source
/// line at one n.
enum class StudyKind { Sweep, Limit, Diagnose, Profile };
template <>
inline constexpr std::array enumNames<StudyKind> = {"run", "limit", "diagnose", "profile"};

/// Everything that a run needs: the scenario, the devices, the range and the settings.
struct Setup {
    static constexpr int maxJobs = 256;

    Scenario scenario;
    std::vector<Device> devices;
    Range range;
    MeasureOptions options;
    bool keepBuffers = false; ///< the buffers of the last n stay in the worker, to be read later
    StudyKind kind = StudyKind::Sweep;
    std::optional<Status> targetStatus; ///< the failure that a limit search seeks; empty for any
    Budget budget;                      ///< the time and memory of a diagnosis, on each device
    std::optional<std::int64_t> tries;  ///< how many configurations tuning picks; empty for all
    int jobs = 1;                       ///< how many worker processes share a sweep
    /// The device of each job, if there are several jobs. `devices` then holds only the first.
    std::vector<Device> sharingDevices;
    /// The ceilings of each of `devices`, if the study needs them. The session fills them in.
    std::vector<Peaks> peaks;

    /// Assigns the jobs to the devices in turn. Throws InputError if the devices differ in API or
    /// type, or outnumber the jobs.
    void distributeJobs();
    /// Throws InputError if the scenario has lists of values to tune over.
    void requireOneConfiguration() const;
    /// Sets the kind of study, and adapts the range and the options to that kind. A limit search
    /// stays within a range that the user chose, and goes beyond a default range.
    void setKind(StudyKind wanted, bool userChoseRange);
};

} // namespace kwb
