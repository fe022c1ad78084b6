#pragma once

#include "control/studies/Study.h"

namespace kwb {

/// A progress bar that is redrawn in place on stderr, if stderr is a terminal.
class ProgressLine
{
public:
    void show(const StudyProgress &progress);
    void show(const DataProgress &progress);
    /// Shows `text`, which says that kwb is waiting for `machine`. If stderr is not a terminal, the
    /// text is printed only once per machine.
    void showWaiting(const std::string &machine, const std::string &text);
    /// Erases the bar. Call this function before printing anything else.
    void clear();

private:
    void drawBar(double fraction, const std::string &text);
    void draw(const std::string &line);

    std::vector<std::string> m_announcedMachines; ///< the machines whose wait has been reported
    bool m_visible = false;
};

} // namespace kwb
