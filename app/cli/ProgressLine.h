#pragma once

#include "control/studies/Study.h"

namespace kwb {

/// A bar that is redrawn in place on stderr. It shows only on a terminal.
class ProgressLine
{
public:
    void show(const StudyProgress &progress);
    /// Before anything else is printed.
    void clear();

private:
    bool m_visible = false;
};

} // namespace kwb
