#pragma once

#include "gui/window/Dialogs.h"

#include <QMainWindow>

class QMenu;
class QSettings;
class QTabWidget;

namespace kwb {

class AccuracyPage;
class FileActions;
class NoticeBar;
class SourcePage;
class WatchWindow;
class Workspace;

/// Lays out the panels, owns the actions, and remembers the layout and the last set-up.
class MainWindow : public QMainWindow, public OverwriteGuard
{
public:
    MainWindow(Workspace &workspace, QSettings &settings);

    bool mayWrite(const std::filesystem::path &file, bool asScenario) override;

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;
    void closeEvent(QCloseEvent *event) override;
    void dragEnterEvent(QDragEnterEvent *event) override;
    void dropEvent(QDropEvent *event) override;

private:
    void makeActions();
    void makeExportMenu(QMenu *file);
    void makePages();
    void makeThemeMenu(QMenu *menu);
    void showWatchWindow();
    void findLimit(const std::string &status);
    bool showsAccuracy() const;
    void updateActions();
    void restoreSettings();
    void saveSettings();

    Workspace &m_workspace;
    QSettings &m_settings;
    NoticeBar *m_notice;
    FileActions *m_files;
    QTabWidget *m_pages;
    SourcePage *m_source;
    AccuracyPage *m_accuracy;
    WatchWindow *m_watch = nullptr; ///< made when it is first asked for
    bool m_mayClose = false;        ///< the user has saved or discarded the unsaved work
    QAction *m_save = nullptr;
    QAction *m_saveAs = nullptr;
    QAction *m_run = nullptr;
    QAction *m_stop = nullptr;
    QAction *m_export = nullptr;
    QMenu *m_exportMenu = nullptr;
    QAction *m_diagnose = nullptr;
    QAction *m_profile = nullptr;
    QAction *m_limit = nullptr;
    QMenu *m_limitMenu = nullptr;
    QAction *m_reproduce = nullptr;
};

} // namespace kwb
