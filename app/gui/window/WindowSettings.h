#pragma once

class QSettings;
class QWidget;

// What the main window remembers between starts.

namespace kwb {

class Workspace;

/// The layout is the window's geometry, and the sizes in each of its splitters that has a name.
void restoreLayout(QWidget &window, const QSettings &settings);
void saveLayout(const QWidget &window, QSettings &settings);

/// The set-up is the open scenario with its range and options, and the ticked devices. An example
/// is opened if there is no saved scenario, or if it cannot be opened.
void restoreSetup(Workspace &workspace, const QSettings &settings);
void saveSetup(Workspace &workspace, QSettings &settings);

} // namespace kwb
