#pragma once

#include "control/session/Options.h"

class QLabel;
class QWidget;

namespace kwb {

class Workspace;

/// The widgets that edit one option. The caller lays them out.
struct OptionWidgets {
    QLabel *label;
    QWidget *field;
    QLabel *hint; ///< says how the text was read, or what is wrong with it
};

/// Makes a field that shows the workspace's text for an option, and stores what the user types.
OptionWidgets makeOptionWidgets(const Option &option, Workspace &workspace);

} // namespace kwb
