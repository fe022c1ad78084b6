#pragma once

#include "gui/window/Dialogs.h"

#include <QMainWindow>
#include <QTimer>

#include <future>

class QLabel;
class QSettings;

namespace kwb {

class KernelTable;
class LaunchTimeline;
class NoticeBar;
class ProgramOutput;
class Watcher;
class WatchFindings;
class WatchForm;
class Workspace;

/// The window of Watch a Program. It runs the user's program under a Watcher, shows the report as
/// it grows, and hands captures to the workspace of its parent, the main window.
class WatchWindow : public QMainWindow, public OverwriteGuard
{
public:
    WatchWindow(Workspace &workspace, QSettings &settings, QWidget *parent);
    ~WatchWindow() override;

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
    std::string summary() const;
    void exportTo(const std::filesystem::path &file, Exporter write);
    /// Runs `action`, and shows an InputError after `prefix`. Returns whether the action succeeded.
    bool attempt(const QString &prefix, const std::function<void()> &action);

    Workspace &m_workspace;
    QSettings &m_settings;
    WatchForm *m_form;
    NoticeBar *m_notice;
    QLabel *m_summary;
    LaunchTimeline *m_timeline;
    KernelTable *m_kernels;
    WatchFindings *m_findings;
    ProgramOutput *m_output;
    QAction *m_start = nullptr;
    QAction *m_stop = nullptr;
    QList<QAction *> m_exports;
    QTimer m_refreshTimer;

    std::unique_ptr<Watcher> m_watcher;
    std::string m_programName;
    std::filesystem::path m_programFolder;
    bool m_hasNews = false;
    bool m_wasAskedToEnd = false;
    std::function<void()> m_afterEnd;
    std::future<void> m_export; ///< reads the watcher, and so must be destroyed before it
};

} // namespace kwb
