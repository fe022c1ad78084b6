#include "gui/RunShelf.h"

#include "common/model/Lists.h"
#include "control/results/LimitSummary.h"
#include "control/studies/Ranking.h"
#include "gui/Theme.h"

#include <algorithm>

namespace kwb {

RunShelf::RunShelf()
{
    m_announcer.setSingleShot(true);
    m_announcer.setInterval(std::chrono::milliseconds(100));
    m_announcer.callOnTimeout(this, &RunShelf::announcePoints);
}

int RunShelf::shelve(Run run)
{
    const auto known = std::ranges::find(m_runs, run.id, &Run::id);
    if (known != m_runs.end() && !run.id.empty())
        return static_cast<int>(known - m_runs.begin());
    m_runs.push_back(std::move(run));
    emit listChanged();
    return static_cast<int>(m_runs.size()) - 1;
}

void RunShelf::rename(const std::string &id, const std::string &name)
{
    if (const auto run = std::ranges::find(m_runs, id, &Run::id); run != m_runs.end())
        run->name = name;
    emit listChanged();
}

void RunShelf::showRun(int index)
{
    m_shown = index;
    m_selection.reset();
    m_userSelected = false;
    emit runChanged();
    selectMostTelling();
}

void RunShelf::setBaseline(int index)
{
    m_baseline = index;
    emit companionsChanged();
}

bool RunShelf::isOverlaid(int index) const
{
    return contains(m_overlays, index);
}

void RunShelf::setOverlaid(int index, bool overlaid)
{
    std::erase(m_overlays, index);
    if (overlaid)
        m_overlays.push_back(index);
    emit companionsChanged();
}

std::vector<int> RunShelf::companions() const
{
    std::vector<int> all = m_overlays;
    if (m_baseline >= 0 && !isOverlaid(m_baseline))
        all.insert(all.begin(), m_baseline);
    std::erase(all, m_shown);
    return all;
}

void RunShelf::beginLive(Run run)
{
    m_lastStarted = shelve(std::move(run));
    m_running = true;
    showRun(m_lastStarted);
    emit runningChanged();
}

void RunShelf::addLive(const std::vector<SeriesPoint> &points)
{
    m_runs[m_lastStarted].add(points);
    if (!m_announcer.isActive())
        m_announcer.start();
}

void RunShelf::endLive()
{
    m_running = false;
    announcePoints();
    emit runningChanged();
}

void RunShelf::setPeaks(int index, const std::vector<Series> &from)
{
    for (std::size_t i = 0; i < from.size(); ++i)
        m_runs[index].series[i].peaks = from[i].peaks;
    announcePoints();
}

void RunShelf::select(PointRef ref)
{
    m_userSelected = true;
    if (std::exchange(m_selection, ref) != ref)
        emit selectionChanged();
}

void RunShelf::announcePoints()
{
    m_announcer.stop();
    if (m_shown != m_lastStarted)
        return;
    emit pointsAdded();
    if (!m_userSelected)
        selectMostTelling();
}

/// The winner, the run at a limit, the first failure, or else the largest n that was measured.
void RunShelf::selectMostTelling()
{
    const Run &run = *shownRun();
    const Point *answer = run.setup.purpose == Purpose::Limit
                              ? mostTelling(run.series[0].points, run.setup)
                              : nullptr;
    if (const std::vector<Ranking> rankings = Ranking::all(run.series);
        !rankings.empty() && rankings[0].winner())
        answer = rankings[0].winner()->point;
    const auto rank = [this, answer](PointRef ref) {
        const Point &each = point(ref);
        const bool failed = isFailure(each.status);
        return std::tuple(&each == answer, failed, failed || each.timing,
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

QString runTitle(const RunShelf &shelf, int index)
{
    const Run &run = shelf.runs()[index];
    const char *kind = run.setup.options.chunk ? "in chunks" : "unchunked";
    if (run.setup.purpose != Purpose::Sweep)
        kind = run.setup.purpose == Purpose::Limit ? "limit" : "diagnosis";
    return QString("Run %1: %2")
        .arg(QString::number(index + 1),
             qt(run.name.empty() ? run.setup.scenario.id + ", " + kind : run.name));
}

} // namespace kwb
