#pragma once

#include "control/scenario/Setup.h"
#include "control/studies/Series.h"
#include "control/studies/Study.h"
#include "control/studies/TimeLeft.h"
#include "control/studies/TimeoutTriage.h"

namespace kwb {

/// A series with no points yet for each device and configuration. Throws InputError.
std::vector<Series> seriesOf(const Setup &setup);

/// Measures each n of the range in each series. They take turns at each n, so their curves grow
/// together and none disturbs another's timing.
class Sweep : public Study
{
public:
    /// `unbuildable` is for a kernel file that failed already when its parameters were asked for.
    explicit Sweep(Setup setup, std::optional<Failure> unbuildable = std::nullopt);

    std::optional<Task> next() override;
    void report(Reply reply, Milliseconds wallTime) override;
    void cancel() override;
    StudyProgress progress(const Progress &worker, Milliseconds elapsed) const override;

private:
    /// Points from this n up are not worth running.
    struct Barrier {
        std::int64_t from;
        std::string reason;
    };

    struct Line {
        Device device;
        Configuration configuration;
        std::vector<Point> timed;
        TimeLeft timeLeft;
        std::optional<std::int64_t> timedOutAt; ///< if the point before this one did
        std::optional<Barrier> barrier;
        std::optional<Program> unbuildable;
        bool compilerCrashed = false; ///< at the point before this one
        bool ended = false;           ///< an open-ended range has gone far enough
    };

    int seriesAt(std::size_t slot) const { return static_cast<int>(slot % m_lines.size()); }
    std::int64_t nAt(std::size_t slot) const { return m_setup.range.values[slot / m_lines.size()]; }
    std::size_t slotCount() const { return m_lines.size() * m_setup.range.values.size(); }
    bool isLeftOut(std::size_t slot) const;

    std::optional<Task> begin();
    Plan planFor(const Line &line, std::int64_t n) const;
    void finish(Point point);
    void learnFrom(const Point &point);
    bool isLastOfLine(const Point &point) const;
    void estimate();

    Setup m_setup;
    std::vector<Line> m_lines;
    std::size_t m_slot = 0; ///< the point in hand: all series of the first n, then of the next
    /// By device, the first configuration to have passed at the n in hand, if outputs are compared.
    std::map<std::string, Plan> m_firstPlans;
    std::optional<TimeoutTriage> m_triage;
    std::optional<Milliseconds> m_timeAfter; ///< for the points after the one in hand
};

} // namespace kwb
