#pragma once

#include "control/results/Run.h"

#include <QTimer>

#include <deque>

namespace kwb {

/// Identifies a point (the measurement at one size n) in the shown run, by its series (one device's
/// curve) and its index in that series.
struct PointRef {
    int series = 0;
    int index = 0;

    bool operator==(const PointRef &) const = default;
};

/// The runs that are open in the window. One run is shown, with one selected point, and other runs
/// may be drawn with it for comparison. Runs are never removed, so their indices stay valid.
class RunList : public QObject
{
    Q_OBJECT

public:
    RunList();

    const std::deque<Run> &runs() const { return m_runs; }
    /// Returns the run's index. A run whose id is already in the list is not added again.
    int addRun(Run run);
    void rename(const std::string &id, const std::string &name);

    int shownIndex() const { return m_shown; }
    const Run *shownRun() const { return at(m_shown); }
    /// The index -1 shows no run.
    void showRun(int index);

    int baselineIndex() const { return m_baseline; }
    /// Null while the baseline itself is shown.
    const Run *baseline() const { return m_baseline == m_shown ? nullptr : at(m_baseline); }
    /// Chooses the run that speed-ups refer to; -1 chooses none.
    void setBaseline(int index);
    bool isOverlaid(int index) const;
    void setOverlaid(int index, bool overlaid);
    /// The indices of the runs that are drawn with the shown run: the baseline and the overlays.
    std::vector<int> comparedRuns() const;

    bool isRunning() const { return m_running; }
    bool showsRunInProgress() const { return m_running && m_shown == m_lastStarted; }
    const Run *lastStarted() const { return at(m_lastStarted); }

    const std::optional<PointRef> &selection() const { return m_selection; }
    const Point &point(PointRef ref) const
    {
        return shownRun()->series[ref.series].points[ref.index];
    }
    void select(PointRef ref);
    /// A text that differs for each point of each run, and is empty if no point is selected.
    std::string selectionKey() const;

signals:
    /// A run has been added or renamed.
    void listChanged();
    void runningChanged();
    /// Another run is shown, or none.
    void runChanged();
    /// The shown run has new or changed points. The signal comes at most ten times a second.
    void pointsAdded();
    /// The baseline or the set of overlaid runs has changed.
    void comparedRunsChanged();
    void selectionChanged();

protected:
    /// Adds a run, calls `start` with the list's own copy of it, and shows the run as in progress.
    void beginRun(Run run, const std::function<void(Run &)> &start);
    /// Emits pointsAdded() after a short delay. Call it when the run in progress has changed.
    void scheduleUpdate();
    void endRun();

private:
    const Run *at(int index) const { return index >= 0 ? &m_runs[index] : nullptr; }
    void emitPointsAdded();
    void selectKeyPoint();

    std::deque<Run> m_runs;
    int m_shown = -1;
    int m_baseline = -1;
    std::vector<int> m_overlays;
    int m_lastStarted = -1;
    bool m_running = false;
    std::optional<PointRef> m_selection;
    bool m_userSelected = false; ///< the user chose the selection, so new points leave it alone
    QTimer m_updateTimer;
};

/// A run's title, such as "Run 2: sieve/tuned, in chunks". A run that has a name shows that
/// instead.
QString runTitle(const RunList &runList, int index);

} // namespace kwb
