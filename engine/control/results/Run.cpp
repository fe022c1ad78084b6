#include "control/results/Run.h"
#include "control/studies/Sweep.h"

#include <QDateTime>
#include <QRandomGenerator>
#include <fmt/core.h>

#include <algorithm>

namespace kwb {

std::string Run::newId()
{
    return fmt::format("{}-{:06x}",
                       QDateTime::currentDateTimeUtc().toString("yyyyMMdd-HHmmss").toStdString(),
                       QRandomGenerator::global()->bounded(1 << 24));
}

Run Run::of(Setup setup)
{
    std::vector<Series> series = seriesOf(setup);
    return {newId(), std::move(setup), std::move(series), "",
            QDateTime::currentDateTimeUtc().toString(Qt::ISODateWithMs).toStdString()};
}

std::vector<IndexedPoint> Run::add(const std::vector<SeriesPoint> &points)
{
    std::vector<IndexedPoint> indexed;
    for (const SeriesPoint &each : points) {
        std::vector<Point> &existing = series.at(each.series).points;
        Point &stored = each.replaces
                            ? existing.at(series[each.series].at(each.point.n) - existing.data())
                            : existing.emplace_back();
        stored = each.point;
        indexed.push_back(
            {each.series, static_cast<int>(&stored - existing.data()), each.point, each.replaces});
    }
    return indexed;
}

Setup Run::setupOf(int index) const
{
    Setup single = setup;
    single.devices = {series.at(index).device};
    single.jobs = 1;
    single.sharingDevices.clear();
    single.scenario = configured(std::move(single.scenario), series[index].parameters);
    single.scenario.where.clear();
    return single;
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
