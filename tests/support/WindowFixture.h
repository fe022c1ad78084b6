#pragma once

#include "gui/window/MainWindow.h"
#include "gui/window/Workspace.h"
#include "support/Kwb.h"

#include <QAction>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QSettings>
#include <QWindow>

namespace kwb::test {

/// Opens the real main window on the real engine, with only the CPU devices ticked. Tests drive the
/// window through its widgets, as a user would.
struct WindowFixture {
    static constexpr int timeoutMs = 120'000;

    enum class Start { InWorkView, AsAUserWould };

    explicit WindowFixture(const Sandbox &box, Start where = Start::InWorkView)
        : settings(box.path("settings.ini"), QSettings::IniFormat),
          workspace({binFolder()}, builtIns(), box.path("history.sqlite").toStdString()),
          window(workspace, settings)
    {
        window.show();
        if (!QTest::qWaitForWindowActive(&window) ||
            !waitFor([this] { return workspace.inventory().has_value(); }))
            qFatal("the window did not come up");
        auto *devices = get<QListWidget>("devices");
        for (int row = 0; row < std::ssize(workspace.inventory()->devices); ++row)
            devices->item(row)->setCheckState(
                devices->item(row)->text().contains("CPU") ? Qt::Checked : Qt::Unchecked);
        if (where == Start::InWorkView)
            trigger("Results");
    }

    /// Finds a widget or an action by its object name, and aborts the test if there is none.
    template <class T>
    T *get(const char *name) const
    {
        auto *child = window.findChild<T *>(name);
        if (!child)
            qFatal("the window has no %s", name);
        return child;
    }

    static bool waitFor(const std::function<bool()> &condition)
    {
        return QTest::qWaitFor(condition, timeoutMs);
    }
    QString label(const char *name) const { return get<QLabel>(name)->text(); }
    void trigger(const char *action) const { get<QAction>(action)->trigger(); }

    /// Replaces the text of the line edit named `field`, by typing.
    void type(const char *field, const QString &text) const
    {
        get<QLineEdit>(field)->selectAll();
        QTest::keyClicks(get<QLineEdit>(field), text);
    }

    /// Types a path into the file dialog that is open.
    void chooseFile(const QString &path) const
    {
        auto *dialog = window.findChildren<QFileDialog *>().last();
        dialog->findChild<QLineEdit *>("fileNameEdit")->setText(path);
        static_cast<QDialog *>(dialog)->accept();
        window.windowHandle()->requestActivate();
        QTest::qWait(1);
    }

    /// Presses Ctrl+Return once Run is enabled, and waits until the new run has started.
    bool start()
    {
        if (!waitFor([this] { return get<QAction>("run")->isEnabled(); }))
            return false;
        const std::size_t before = workspace.runs().size();
        QTest::keyClick(&window, Qt::Key_Return, Qt::ControlModifier);
        return waitFor([this, before] { return workspace.runs().size() > before; });
    }

    /// Waits until the current run has ended.
    bool finish() const
    {
        return waitFor([this] { return !workspace.isRunning(); });
    }

    QSettings settings;
    Workspace workspace;
    MainWindow window;
};

} // namespace kwb::test
