#pragma once

#include <QComboBox>

namespace kwb {

class Workspace;

/// Chooses among the built-in scenarios and the files that have been open since the window opened.
class ScenarioPicker : public QComboBox
{
public:
    explicit ScenarioPicker(Workspace &workspace);

private:
    void showOpenScenario();

    Workspace &m_workspace;
};

} // namespace kwb
