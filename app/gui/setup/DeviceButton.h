#pragma once

#include <QPushButton>

namespace kwb {

class Workspace;

/// Names the devices that a run would use, and drops down the list in which they are ticked.
class DeviceButton : public QPushButton
{
public:
    DeviceButton(Workspace &workspace, QAction *addMachine);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    void showDevices();

    Workspace &m_workspace;
};

} // namespace kwb
