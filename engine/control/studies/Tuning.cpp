#include "control/studies/Tuning.h"

#include "common/model/Lists.h"
#include "common/model/Statistics.h"
#include "control/scenario/Resolver.h"

namespace kwb {

Tuning::Tuning(const Setup &setup) : m_setup(setup), m_sweep(setup), m_series(seriesOf(setup)) {}

void Tuning::collect()
{
    for (SeriesPoint &each : m_sweep.takeFinished()) {
        m_series[each.series].points.push_back(each.point);
        publish(each.series, std::move(each.point));
    }
}

/// For each device that has no winner yet, which it may lack again if all its leaders fail this
/// time.
void Tuning::planTurns()
{
    for (const Ranking &ranking : Ranking::all(m_series)) {
        for (int round = 1; round <= rounds && !ranking.winner(); ++round) {
            for (const Ranking::Place &place :
                 std::span(ranking.places).first(std::min(leaders, ranking.places.size()))) {
                if (place.canWin())
                    m_turns.push_back({place.series, ranking.n, round == rounds});
            }
        }
    }
}

std::optional<Task> Tuning::next()
{
    if (!m_swept) {
        std::optional<Task> task = m_sweep.next();
        collect();
        if (task)
            return task;
        m_swept = true;
    }
    if (m_turns.empty())
        planTurns();
    if (m_turns.empty())
        return std::nullopt;
    if (!m_attempt) {
        const Series &series = m_series[m_turns.front().series];
        const Plan plan = resolve(configured(m_setup.scenario, series.parameters), series.device,
                                  m_turns.front().n);
        m_attempt.emplace(series.device, Measure{series.device.index, plan, m_setup.options},
                          TimeoutTriage::Trial::Skip);
    }
    return m_attempt->task();
}

void Tuning::report(Reply reply, Milliseconds wallTime)
{
    if (!m_swept)
        return m_sweep.report(std::move(reply), wallTime);
    std::optional<Point> fresh = m_attempt->judge(std::move(reply));
    if (!fresh)
        return;
    m_attempt.reset();
    const Turn turn = m_turns.front();
    m_turns.pop_front();
    if (fresh->status != Status::Ok) {
        std::erase_if(m_turns, [&](const Turn &each) { return each.series == turn.series; });
        return replace(turn.series, std::move(*fresh));
    }
    std::vector<Milliseconds> &samples = m_samples[turn.series];
    append(samples, fresh->timing->samples);
    if (!turn.isLast)
        return;

    Point point = *m_series[turn.series].at(turn.n);
    point.timing = fresh->timing;
    point.timing->kernel = median(samples);
    point.timing->noisePercent = noisePercent(samples);
    point.timing->samples = std::exchange(samples, {});
    point.timing->remeasured = true;
    replace(turn.series, std::move(point));
}

void Tuning::replace(int series, Point point)
{
    std::vector<Point> &points = m_series[series].points;
    points[m_series[series].at(point.n) - points.data()] = point;
    publish(series, std::move(point), true);
}

void Tuning::cancel()
{
    m_sweep.cancel();
    collect();
}

StudyProgress Tuning::progress(const Progress &worker, Milliseconds elapsed) const
{
    if (!m_swept)
        return m_sweep.progress(worker, elapsed);
    return {.series = m_turns.front().series,
            .n = m_turns.front().n,
            .worker = worker,
            .step = "measuring a leader again"};
}

} // namespace kwb
