#include "gui/window/RunList.h"

#include "common/model/Lists.h"
#include "control/results/Summary.h"
#include "control/studies/Ranking.h"
#include "gui/window/Theme.h"

#include <algorithm>

namespace kwb {

RunList::RunList()
{
    m_updateTimer.setSingleShot(true);
    m_updateTimer.setInterval(std::chrono::milliseconds(100));
    m_updateTimer.callOnTimeout(this, &RunList::emitPointsAdded);
}

int RunList::addRun(Run run)
{
    const auto known = std::ranges::find(m_runs, run.id, &Run::id);
    if (known != m_runs.end() && !run.id.empty())
        return static_cast<int>(known - m_runs.begin());
    m_runs.push_back(std::move(run));
    emit listChanged();
    return static_cast<int>(m_runs.size()) - 1;
}

void RunList::rename(const std::string &id, const std::string &name)
{
    if (const auto run = std::ranges::find(m_runs, id, &Run::id); run != m_runs.end())
        run->name = name;
    emit listChanged();
}

void RunList::showRun(int index)
{
    m_shown = index;
    m_selection.reset();
    m_userSelected = false;
    emit runChanged();
    selectKeyPoint();
}

void RunList::setBaseline(int index)
{
    m_baseline = index;
    emit comparedRunsChanged();
}

bool RunList::isOverlaid(int index) const
{
    return contains(m_overlays, index);
}

void RunList::setOverlaid(int index, bool overlaid)
{
    std::erase(m_overlays, index);
    if (overlaid)
        m_overlays.push_back(index);
    emit comparedRunsChanged();
}

std::vector<int> RunList::comparedRuns() const
{
    std::vector<int> all = m_overlays;
    if (m_baseline >= 0 && !isOverlaid(m_baseline))
        all.insert(all.begin(), m_baseline);
    std::erase(all, m_shown);
    return all;
}

void RunList::beginRun(Run run, const std::function<void(Run &)> &start)
{
    const int index = addRun(std::move(run));
    start(m_runs[index]);
    m_lastStarted = index;
    m_running = true;
    showRun(m_lastStarted);
    emit runningChanged();
}

void RunList::scheduleUpdate()
{
    if (!m_updateTimer.isActive())
        m_updateTimer.start();
}

void RunList::endRun()
{
    m_running = false;
    emitPointsAdded();
    emit runningChanged();
}

void RunList::select(PointRef ref)
{
    m_userSelected = true;
    if (std::exchange(m_selection, ref) != ref)
        emit selectionChanged();
}

void RunList::emitPointsAdded()
{
    m_updateTimer.stop();
    if (m_shown != m_lastStarted)
        return;
    emit pointsAdded();
    if (!m_userSelected)
        selectKeyPoint();
}

/// Selects the point (the measurement at one size n) that matters most. In order of preference,
/// that is the winner of a tuning run, the point that explains where failures begin in a search for
/// that limit, the failure with the smallest n, or the largest n that was timed.
void RunList::selectKeyPoint()
{
    if (!shownRun())
        return emit selectionChanged();
    const Run &run = *shownRun();
    const Point *decisive = run.setup.kind == StudyKind::Limit
                                ? decisivePoint(run.series[0].points, run.setup)
                                : nullptr;
    if (const std::vector<Ranking> rankings = Ranking::perDevice(run.series);
        !rankings.empty() && rankings[0].winner())
        decisive = rankings[0].winner()->point;
    const auto rank = [this, decisive](PointRef ref) {
        const Point &each = point(ref);
        const bool failed = isFailure(each.status);
        return std::tuple(&each == decisive, failed, failed || each.timing,
                          failed ? -each.n : each.n);
    };
    m_selection.reset();
    const std::vector<Series> &series = run.series;
    for (PointRef ref; ref.series < std::ssize(series); ++ref.series) {
        for (ref.index = 0; ref.index < std::ssize(series[ref.series].points); ++ref.index) {
            if (!m_selection || rank(ref) > rank(*m_selection))
                m_selection = ref;
        }
    }
    emit selectionChanged();
}

std::string RunList::selectionKey() const
{
    return m_selection ? shownRun()->id + ' ' + std::to_string(m_selection->series) + ' ' +
                             std::to_string(m_selection->index)
                       : "";
}

QString runTitle(const RunList &runList, int index)
{
    const Run &run = runList.runs()[index];
    std::string kind = run.setup.options.chunk ? "in chunks" : "unchunked";
    if (run.setup.kind != StudyKind::Sweep)
        kind = run.setup.kind == StudyKind::Diagnose ? "diagnosis" : nameOf(run.setup.kind);
    return QString("Run %1: %2")
        .arg(QString::number(index + 1),
             qt(run.name.empty() ? run.setup.scenario.id + ", " + kind : run.name));
}

} // namespace kwb
