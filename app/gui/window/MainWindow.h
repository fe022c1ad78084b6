#pragma once

#include "gui/window/Dialogs.h"

#include <QMainWindow>

class QSettings;
class QStackedWidget;

namespace kwb {

class FileActions;
class WatchWindow;
class WindowActions;
class Workspace;

/// The window, which shows either the start page or the work view. It takes dropped files, and does
/// not close while that would lose work.
class MainWindow : public QMainWindow, public OverwriteGuard
{
public:
    MainWindow(Workspace &workspace, QSettings &settings);

    bool mayWrite(const std::filesystem::path &file, bool asScenario) override;

protected:
    void closeEvent(QCloseEvent *event) override;
    void dragEnterEvent(QDragEnterEvent *event) override;
    void dropEvent(QDropEvent *event) override;

private:
    enum View { StartView, WorkingView };

    QWidget *makeNoticeBar();
    void connectViews();
    void showView(View view);
    void showWatchWindow();
    void updateTitle();

    Workspace &m_workspace;
    QSettings &m_settings;
    FileActions *m_files;
    WindowActions *m_actions = nullptr;
    QStackedWidget *m_views;
    WatchWindow *m_watch = nullptr; ///< made when it is first asked for
    bool m_mayClose = false;        ///< the user has saved or discarded the unsaved work
};

} // namespace kwb
