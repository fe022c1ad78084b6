#pragma once

#include "common/protocol/Messages.h"

#include <utility>

namespace kwb {

struct Task {
    Api api = Api::OpenCl;
    Request request;
    /// The id of the device, if a failing launch may make its driver reset it.
    std::string resettable;

    static Task on(const Device &device, Request request);
};

struct SeriesPoint {
    int series = 0;
    Point point;
    bool replaces = false; ///< the earlier one at this n
};

struct StudyProgress {
    int series = 0;
    std::int64_t n = 0;
    std::int64_t pointsDone = 0;
    std::optional<std::int64_t> pointsInAll;
    std::optional<Milliseconds> timeLeft;
    Progress worker;
    std::string step;                  ///< what the study is doing, if more than measuring
    std::optional<Milliseconds> pause; ///< left until the next launch may start
};

/// A state machine that gives the next task and is told how it ended. It owns retries and skips,
/// and knows nothing of processes, threads or clocks.
class Study
{
public:
    virtual ~Study() = default;

    /// Empty when the study is over. Each task is reported before the next is asked for.
    virtual std::optional<Task> next() = 0;
    virtual void report(Reply reply, Milliseconds wallTime) = 0;
    /// Ends the study. The task in hand will not be reported.
    virtual void cancel() = 0;
    /// `elapsed` is the wall time of the task in hand.
    virtual StudyProgress progress(const Progress &worker, Milliseconds elapsed) const = 0;

    /// The points that have got their result since the last call.
    std::vector<SeriesPoint> takeFinished() { return std::exchange(m_finished, {}); }

protected:
    void publish(int series, Point point, bool replaces = false)
    {
        m_finished.push_back({series, std::move(point), replaces});
    }

private:
    std::vector<SeriesPoint> m_finished;
};

/// The result at an n for which the scenario cannot be resolved.
Point impossiblePoint(std::int64_t n, const std::exception &why);
/// Whether an open-ended range should stop before this plan.
bool isTooLargeToExplore(const Plan &plan, const Device &device);

} // namespace kwb
