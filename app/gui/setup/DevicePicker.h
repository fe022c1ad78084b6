#pragma once

#include "control/session/MachineList.h"

#include <QListWidget>

namespace kwb {

class Workspace;

/// A list with a check box for each device of each machine. A device, API or machine that cannot be
/// used gets a row that gives the reason.
class DevicePicker : public QListWidget
{
public:
    explicit DevicePicker(Workspace &workspace);

    /// A device as the list names it: "gpubox · CUDA GPU: NVIDIA H200".
    static QString textOf(const Device &device);

private:
    void refresh();
    void addDevice(const Device &device);
    void addUnusableRow(const QString &text, const std::string &why, const Machine &machine = {});
    void storeTicks();

    Workspace &m_workspace;
};

} // namespace kwb
