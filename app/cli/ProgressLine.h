#pragma once

#include "control/studies/Study.h"

namespace kwb {

/// A bar that is redrawn in place on stderr. It shows only on a terminal.
class ProgressLine
{
public:
    void show(const StudyProgress &progress);
    /// Elsewhere than on a terminal, it is said once for each machine.
    void showWaiting(const std::string &machine, const std::string &text);
    /// Before anything else is printed.
    void clear();

private:
    void draw(const std::string &line);

    std::vector<std::string> m_waitedFor;
    bool m_visible = false;
};

} // namespace kwb
