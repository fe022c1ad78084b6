#pragma once

#include "common/protocol/Messages.h"

#include <utility>

namespace kwb {

/// A request for a worker process, with what the scheduler needs to choose that worker.
struct Task {
    Api api = Api::OpenCl;
    Request request;
    /// The device's id if a failing launch may make the driver reset the device, or else empty.
    std::string resettableDeviceId;
    Machine machine;
    std::optional<Tdr> tdr; ///< set if it is Windows that would reset the device

    static Task forDevice(const Device &device, Request request);
    /// A task that asks a worker how the plan's kernels are built.
    static Task describingBuild(const Device &device, const Plan &plan);
};

/// Identifies one of the workers that serve a Study. A sweep, which measures a range of sizes, can
/// be shared by several workers.
struct WorkerSlot {
    int number = 0;
    std::optional<Device> device; ///< the worker's device, if several workers share a sweep

    /// Records which worker measured the point (the result at one size n), when several share a
    /// sweep.
    void recordWorkerIn(Point &point) const;
};

/// The finished measurement at one size n, with the index of its series. A series is one device's
/// curve of time against n.
struct SeriesPoint {
    int series = 0;
    Point point;
    bool replaces = false; ///< the point replaces an earlier point of the same n
};

/// What a study is doing at the moment, for a progress line or bar.
struct StudyProgress {
    int series = 0;
    std::int64_t n = 0;
    std::int64_t pointsDone = 0;
    std::optional<std::int64_t> totalPoints;
    std::optional<Milliseconds> timeLeft;
    Progress worker;
    std::string step;                  ///< the activity, if it is not a plain measurement
    std::optional<Milliseconds> pause; ///< time until the next launch may start
    std::int64_t busyWorkers = 0;      ///< in a shared sweep
    std::int64_t queuedWorkers = 0;    ///< in a shared sweep, still waiting for a machine
};

/// A state machine that hands out tasks and is told how each task ended. A study decides about
/// retries and skips, and knows nothing of processes, threads or clocks.
class Study
{
public:
    virtual ~Study() = default;

    /// The device of each worker if several workers are to share the study, or else an empty list.
    virtual std::vector<Device> sharingDevices() const { return {}; }
    /// The next task for a worker, whose previous task must have been reported. The study is over
    /// when a worker gets no task while no other worker has one.
    virtual std::optional<Task> next(const WorkerSlot &workerSlot) = 0;
    virtual void report(const WorkerSlot &workerSlot, Reply reply, Milliseconds wallTime) = 0;
    /// Ends the study. Tasks that are still running must not be reported afterwards.
    virtual void cancel() = 0;
    /// `elapsed` is the wall time that the worker's current task has taken so far.
    virtual StudyProgress progress(const WorkerSlot &workerSlot, const Progress &worker,
                                   Milliseconds elapsed) const = 0;

    /// The points that have finished since the last call.
    std::vector<SeriesPoint> takeFinished() { return std::exchange(m_finished, {}); }

protected:
    void publish(int series, Point point, bool replaces = false)
    {
        m_finished.push_back({series, std::move(point), replaces});
    }

private:
    std::vector<SeriesPoint> m_finished;
};

/// Whether the finding says that the worker's machine was unreachable, or that the worker could
/// not get its data. Neither is a fault of the kernel.
bool isDisconnection(const Finding &finding);
inline constexpr const char *referenceFailureKind = "reference-failed";
/// Whether the point was skipped because its reference command failed, which is no fault of the
/// kernel.
bool isReferenceFailure(const Point &point);
/// Creates the failed point for an n at which the scenario cannot be resolved.
Point unresolvablePoint(std::int64_t n, const std::exception &why);
/// Whether the plan needs so much memory that a range with no fixed end should stop before this
/// size.
bool isTooLargeForOpenRange(const Plan &plan, const Device &device);

} // namespace kwb
