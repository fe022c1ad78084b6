#pragma once

#include <QScrollArea>

class QSettings;

namespace kwb {

class WindowActions;
class Workspace;

/// The ways in: a story, a kernel of the user's own, a program to watch, or recent work.
class StartPage : public QScrollArea
{
public:
    StartPage(Workspace &workspace, const WindowActions &windowActions, QSettings &settings);
};

} // namespace kwb
