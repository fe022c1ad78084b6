#pragma once

#include "control/session/MachineList.h"

#include <QMenu>

class QSettings;

namespace kwb {

/// The menu that adds, edits and removes remote machines. It stores them in the settings.
class MachinesMenu : public QMenu
{
public:
    MachinesMenu(MachineList &machineList, QSettings &settings, QWidget *parent);

private:
    void listMachines();
    /// Opens the dialog for a machine; a default-constructed Machine stands for a new machine.
    void edit(const Machine &machine);
    void restoreSettings();
    void saveSettings();

    MachineList &m_machineList;
    QSettings &m_settings;
};

} // namespace kwb
