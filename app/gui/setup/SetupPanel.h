#pragma once

#include <QWidget>

class QLabel;
class QListWidget;

namespace kwb {

class Workspace;

/// Devices, scenario, range and the other settings of a run.
class SetupPanel : public QWidget
{
public:
    SetupPanel(Workspace &workspace, QAction *addMachine);

private:
    QLayout *makeSettings();
    QWidget *makeCacheBox();
    void listScenarios();
    void showScenario();

    Workspace &m_workspace;
    QListWidget *m_scenarios;
    QLabel *m_description;
};

} // namespace kwb
