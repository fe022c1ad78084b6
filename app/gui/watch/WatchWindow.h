#pragma once

#include "control/watch/WatchSettings.h"
#include "gui/window/Dialogs.h"

#include <QMainWindow>
#include <QTimer>

#include <future>

class QSettings;

namespace kwb {

class KernelTable;
class LaunchTimeline;
class MendBar;
class NoticeBar;
class ProgramOutput;
class Watcher;
class WatchFindings;
class WatchForm;
class WatchVerdict;
class Workspace;
struct Catch;

/// The window of Watch a Program. It runs the user's program under a Watcher, shows the report as
/// it grows, and hands captures to the workspace of its parent, the main window.
class WatchWindow : public QMainWindow, public OverwriteGuard
{
public:
    WatchWindow(Workspace &workspace, QSettings &settings, QWidget *parent);
    ~WatchWindow() override;

    /// The bar that leads back here from a capture. The main window shows it, and owns it.
    QWidget *mendBar() const;
    bool isWatching() const;
    /// Asks the user what to do with the running program. Calls `afterwards` once the watch is
    /// over, unless the user cancels.
    void confirmEnd(const std::function<void()> &afterwards);
    bool mayWrite(const std::filesystem::path &file, bool asScenario) override;

protected:
    void closeEvent(QCloseEvent *event) override;

private:
    using Exporter = void (*)(const std::filesystem::path &, Watcher &);

    void makeActions();
    void makeLayout();
    void connectPanels();
    void start();
    void stop();
    void finish();
    void refresh();
    void updateActions();
    void openCapture(const Catch &caught);
    /// The capture that is most worth opening, or null.
    const Catch *firstCapture() const;
    void exportTo(const std::filesystem::path &file, Exporter write);
    /// Runs `action`, and shows an InputError after `prefix`. Returns whether the action succeeded.
    bool attempt(const QString &prefix, const std::function<void()> &action);

    Workspace &m_workspace;
    QSettings &m_settings;
    WatchForm *m_form = nullptr;
    NoticeBar *m_notice;
    WatchVerdict *m_verdict;
    MendBar *m_mendBar;
    LaunchTimeline *m_timeline;
    KernelTable *m_kernels;
    WatchFindings *m_findings;
    ProgramOutput *m_output;
    QAction *m_start = nullptr;
    QAction *m_stop = nullptr;
    QAction *m_open = nullptr;
    QAction *m_options = nullptr;
    QList<QAction *> m_exports;
    QTimer m_refreshTimer;

    std::unique_ptr<Watcher> m_watcher;
    WatchSettings m_watched; ///< what the watcher was started with
    bool m_hasNews = false;
    bool m_wasAskedToEnd = false;
    std::function<void()> m_afterEnd;
    std::future<void> m_export; ///< reads the watcher, and so must be destroyed before it
};

} // namespace kwb
