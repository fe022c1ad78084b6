#include "ProgressLine.h"

#include "Terminal.h"
#include "common/model/Lists.h"
#include "control/results/Summary.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {

void ProgressLine::show(const StudyProgress &progress)
{
    drawBar(fractionOf(progress.worker),
            (progress.totalPoints == 0 ? "" : studyProgressText(progress) + "; ") +
                activityText(progress));
}

void ProgressLine::show(const DataProgress &progress)
{
    drawBar(fractionOf(progress), dataProgressText(progress));
}

void ProgressLine::drawBar(double fraction, const std::string &text)
{
    constexpr int width = 10;
    fraction = std::clamp(fraction, 0.0, 1.0);
    draw(fmt::format("[{:<{}}] {:3.0f}% {}", std::string(static_cast<int>(fraction * width), '#'),
                     width, 100 * fraction, text));
}

void ProgressLine::showWaiting(const std::string &machine, const std::string &text)
{
    if (progressColumns() == 0 && !contains(m_announcedMachines, machine)) {
        m_announcedMachines.push_back(machine);
        printMessage("kwb: " + text + '\n');
    }
    draw(text);
}

void ProgressLine::draw(const std::string &line)
{
    const int columns = progressColumns();
    m_visible = columns > 0;
    if (m_visible)
        printMessage("\r" + line.substr(0, columns - 1) + "\x1b[K");
}

void ProgressLine::clear()
{
    if (std::exchange(m_visible, false))
        printMessage("\r\x1b[K");
}

} // namespace kwb
