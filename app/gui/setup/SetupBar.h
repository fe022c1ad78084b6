#pragma once

#include <QWidget>

#include <string>

class QToolButton;

namespace kwb {

class OptionsDrawer;
class WindowActions;
class Workspace;

/// The bar in which the user chooses the devices, the scenario and the range, and starts a run. All
/// other options are in a drawer below it.
class SetupBar : public QWidget
{
public:
    SetupBar(Workspace &workspace, const WindowActions &windowActions);

    /// Gives the keyboard to an option's field. Returns false if the option has no field here.
    bool focusOption(const std::string &name);

private:
    void countOptions();

    QWidget *m_devices = nullptr;
    QWidget *m_range;
    QToolButton *m_drawerButton;
    OptionsDrawer *m_drawer;
};

} // namespace kwb
