#include "ProgressLine.h"

#include "Terminal.h"
#include "control/results/Summary.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {

void ProgressLine::show(const StudyProgress &progress)
{
    const int columns = progressColumns();
    if (columns == 0)
        return;
    constexpr int width = 10;
    const double fraction = std::clamp(progress.worker.fraction, 0.0, 1.0);
    const std::string line = fmt::format(
        "[{:<{}}] {:3.0f}% {}; {}", std::string(static_cast<int>(fraction * width), '#'), width,
        100 * fraction, sweepText(progress), activityText(progress));
    printMessage("\r" + line.substr(0, columns - 1) + "\x1b[K");
    m_visible = true;
}

void ProgressLine::clear()
{
    if (std::exchange(m_visible, false))
        printMessage("\r\x1b[K");
}

} // namespace kwb
