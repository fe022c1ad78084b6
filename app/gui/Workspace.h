#pragma once

#include "control/results/Run.h"
#include "gui/project/Project.h"

#include <QTimer>

#include <deque>

namespace kwb {

struct PointRef {
    int series = 0;
    int index = 0;

    bool operator==(const PointRef &) const = default;
};

/// What the user has chosen and typed, valid or not.
struct Draft {
    std::vector<std::string> deviceIds;
    std::string range;
    SettingTexts settings;
};

/// The window's state: an editable set-up, the runs, and one selection. Panels observe it and call
/// it, and never each other.
class Workspace : public QObject
{
    Q_OBJECT

public:
    Workspace(EngineConfig config, Catalog catalog);

    const Catalog &catalog() const { return m_catalog; }
    /// Empty until the devices have been looked for.
    const std::optional<Inventory> &inventory() const { return m_inventory; }

    Engine &engine() { return m_engine; }
    const EngineConfig &engineConfig() const { return m_config; }

    Project &project() { return m_project; }
    const Scenario &scenario() const { return m_project.scenario(); }
    /// Is given each action that would replace the project, and runs it if the user agrees.
    void setGuard(std::function<void(const std::function<void()> &)> guard)
    {
        m_guard = std::move(guard);
    }
    /// A built-in id or a file. A failure becomes a notice, and changes nothing.
    void open(const std::string &target);
    /// Also runs a kernel file, as soon as its arguments are guessed.
    void openAndTry(const std::string &target);
    void create();
    const Draft &draft() const { return m_draft; }
    void setDraft(Draft draft);
    std::vector<Device> tickedDevices() const;
    /// The ticked devices that can run the scenario.
    std::vector<Device> devices() const;

    /// Empty if start() would start.
    std::string whyNotRunnable() const;
    bool isRunning() const { return m_liveNumber != 0; }
    /// Waits first for the project to take in the latest edits.
    void start(Purpose purpose = Purpose::Sweep);
    /// Examines the selected point as it was run. With none, or once the source has changed, it
    /// examines the current set-up at that n, or at its range's last.
    void diagnose();
    void stop();

    const std::deque<Run> &runs() const { return m_runs; }
    int shownIndex() const { return m_shown; }
    const Run *shownRun() const { return m_shown >= 0 ? &m_runs[m_shown] : nullptr; }
    /// Whether the shown run's scenario has been edited since.
    bool isStale() const;
    /// The selected point's findings, if they are about the source as it is now.
    std::vector<Finding> findingsInSource() const;
    void showRun(int index);
    void exportCsv(const std::filesystem::path &path);

    /// Of the selected point. The outcome comes as a notice.
    void writeReproducer(const std::filesystem::path &folder);
    /// Turns an InputError into a notice that starts with `prefix`. True if there was none.
    bool attempt(const std::function<void()> &action, const QString &prefix = {});

    const std::optional<PointRef> &selection() const { return m_selection; }
    const Point &point(PointRef ref) const
    {
        return shownRun()->series[ref.series].points[ref.index];
    }
    void select(PointRef ref);

signals:
    void inventoryChanged();
    /// Also whenever whyNotRunnable() may have changed.
    void draftChanged();
    void runningChanged();
    void progressed(const kwb::StudyProgress &progress);
    /// Another run is shown.
    void runChanged();
    /// The shown run has more points. Comes at a pace that a window can keep up with.
    void pointsAdded();
    void selectionChanged();
    void sourceRequested(const std::string &file, int line);
    void printed(const QByteArray &text);
    void notice(kwb::Severity severity, const QString &text);

private:
    /// Leaves the scenario out, which may be large.
    Setup settings() const;
    void launch(Setup setup);
    bool showsThisProject() const;
    void followProject();
    void ensureDevice();
    void announcePoints();
    void selectMostTelling();

    Catalog m_catalog;
    EngineConfig m_config;
    Engine m_engine;
    std::optional<Inventory> m_inventory;
    Project m_project;
    std::function<void(const std::function<void()> &)> m_guard;
    std::string
        m_offeredRange; ///< the scenario's own, which the draft follows until it is typed over
    std::optional<Purpose> m_startWhenReady;
    Draft m_draft;

    std::deque<Run> m_runs; ///< the live one, if any, is the last
    int m_liveNumber = 0;
    int m_shown = -1;
    std::optional<PointRef> m_selection;
    bool m_userSelected = false;
    QTimer m_announcer;
};

} // namespace kwb
