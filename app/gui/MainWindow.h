#pragma once

#include <QMainWindow>

class QSettings;

namespace kwb {

class NoticeBar;
class Workspace;

/// Lays out the panels, owns the actions, and remembers the layout and the last set-up.
class MainWindow : public QMainWindow
{
public:
    MainWindow(Workspace &workspace, QSettings &settings);

protected:
    void closeEvent(QCloseEvent *event) override;

private:
    void makeActions();
    void makeThemeMenu(QMenu *menu);
    void updateActions();
    void chooseFileToOpen();
    void chooseCsvFile();
    void restore();

    Workspace &m_workspace;
    QSettings &m_settings;
    NoticeBar *m_notice;
    QAction *m_run = nullptr;
    QAction *m_stop = nullptr;
    QAction *m_export = nullptr;
};

} // namespace kwb
