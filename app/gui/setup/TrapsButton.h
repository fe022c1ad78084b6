#pragma once

#include <QPushButton>

namespace kwb {

class Workspace;

/// Shows which host traps a run unmasks, and has a menu to choose them.
class TrapsButton : public QPushButton
{
public:
    explicit TrapsButton(Workspace &workspace);
};

} // namespace kwb
