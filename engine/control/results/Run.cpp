#include "control/results/Run.h"

#include <QDateTime>
#include <QRandomGenerator>
#include <fmt/core.h>

#include <algorithm>

namespace kwb {

std::string Series::label() const
{
    return fmt::format("{} ({})", device.name, device.id());
}

Run Run::of(Setup setup)
{
    Run run{fmt::format("{}-{:04x}",
                        QDateTime::currentDateTimeUtc().toString("yyyyMMdd-HHmmss").toStdString(),
                        QRandomGenerator::global()->bounded(0x10000)),
            std::move(setup)};
    for (const Device &device : run.setup.devices)
        run.series.push_back({device});
    return run;
}

void Run::add(const std::vector<SeriesPoint> &points)
{
    for (const SeriesPoint &each : points)
        series.at(each.series).points.push_back(each.point);
}

bool Run::hasProblems() const
{
    const auto isProblem = [](const Point &point) {
        return isFailure(point.status) || std::ranges::any_of(point.findings, [](const Finding &f) {
                   return f.severity != Severity::Note;
               });
    };
    return std::ranges::any_of(
        series, [&](const Series &each) { return std::ranges::any_of(each.points, isProblem); });
}

} // namespace kwb
