#pragma once

#include <QWidget>

namespace kwb {

class Workspace;

/// The progress of a run: one bar for the size n that is being measured and one for the
/// whole range of sizes, with the time left.
class ProgressBars : public QWidget
{
public:
    explicit ProgressBars(Workspace &workspace);
};

} // namespace kwb
