#pragma once

#include <QKeySequence>
#include <QObject>

#include <functional>

class QAction;
class QMainWindow;
class QMenu;
class QSettings;

namespace kwb {

class FileActions;
class Workspace;

/// Makes the main window's menus, and enables each action while it can work. An action that acts on
/// one part of the window, such as "find", is connected by that part.
class WindowActions : public QObject
{
public:
    WindowActions(QMainWindow &window, Workspace &workspace, QSettings &settings,
                  FileActions &files);

    /// The action with this object name, which must exist.
    QAction *operator[](const QString &name) const;

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    QAction *add(QMenu *menu, const QString &name, const QString &text, const QKeySequence &key,
                 const std::function<void()> &slot = {});
    void makeFileMenu(FileActions &files);
    void makeRunMenu();
    void makeViewMenu(QSettings &settings);
    void makeHelpMenu();
    void updateActions();

    QMainWindow &m_window;
    Workspace &m_workspace;
    QMenu *m_limitMenu = nullptr;
};

} // namespace kwb
