#include "control/results/JsonReport.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/Columns.h"
#include "control/results/JsonValues.h"
#include "control/results/SetupJson.h"
#include "control/results/Summary.h"
#include "control/studies/Growth.h"
#include "control/studies/Limit.h"
#include "control/studies/Ranking.h"

#include <QJsonDocument>
#include <cmath>

namespace kwb {
namespace {

QJsonValue cellJson(const Column &column, const ResultRow &row)
{
    const Cell cell = column.access.get(row);
    if (!cell.number)
        return json(cell.text);
    return column.kind == ValueKind::Time ? json(Milliseconds(toDouble(*cell.number)))
                                          : json(*cell.number);
}

/// Writes the measurement at one size: its columns (see Columns.h), its lists such as findings and
/// samples, and its named results.
QJsonObject pointJson(const ResultRow &row, const std::vector<std::string> &resultNames)
{
    Point point = row.point;
    std::vector<JsonField> fields = jsonFields(point);
    append(fields, jsonFields(point.timing ? *point.timing : point.timing.emplace()));
    QJsonObject object = objectOf(fields);
    QJsonObject results;
    for (const std::string &name : resultNames)
        results.insert(QString::fromStdString(name), json(point.result(name)));
    object["results"] = results;
    for (const Column &column : standardColumns()) {
        if ((column.flags & InJson) != 0)
            object.insert(QLatin1String(column.name.c_str()), cellJson(column, row));
    }
    return object;
}

QJsonValue sizeJson(const std::optional<RunsAtSize> &runs)
{
    return runs ? json(runs->n) : QJsonValue();
}

QJsonObject limitJson(const Limit &limit)
{
    return {{"exact", limit.isExact()},
            {"status", limit.firstFailing ? json(limit.firstFailing->point->status) : QJsonValue()},
            {"always_failing_n", sizeJson(limit.alwaysFailing)},
            {"trials", arrayOf(limit.runsBySize, [](const RunsAtSize &runs) {
                 return QJsonObject{
                     {"n", json(runs.n)}, {"runs", runs.runs}, {"failures", runs.failures}};
             })}};
}

QJsonObject seriesJson(const Series &series, const Setup &setup)
{
    const auto growth = fitGrowth(series.points);
    const auto watchdog = forecastLimit(series.device, setup.options.watchdog);
    const auto watchdogForecast = watchdog ? forecast(series.points, *watchdog) : std::nullopt;
    const bool isLimitSearch = setup.kind == StudyKind::Limit;
    const Limit limit = isLimitSearch ? Limit::fromPoints(series.points, setup) : Limit();
    return {{"device", json(series.device)},
            {"parameters", parametersJson(series.parameters)},
            {"peak_gb_per_s", json(series.peaks.gigabytesPerSecond)},
            {"peak_write_gb_per_s", json(series.peaks.writeGigabytesPerSecond)},
            {"peak_copy_gb_per_s", json(series.peaks.copyGigabytesPerSecond)},
            {"peak_gflop_per_s", json(series.peaks.gigaflops)},
            {"peak_double_gflop_per_s", json(series.peaks.doubleGigaflops)},
            {"summary", json(summaryOf(series, setup))},
            {"growth_exponent", growth ? std::round(growth->exponent * 1000) / 1000 : QJsonValue()},
            {"watchdog_n", watchdogForecast ? json(watchdogForecast->n) : QJsonValue()},
            {"last_passing_n", sizeJson(limit.lastPassing)},
            {"first_failing_n", sizeJson(limit.firstFailing)},
            {"limit", isLimitSearch ? limitJson(limit) : QJsonValue()},
            {"points", arrayOf(series.points, [&](const Point &point) {
                 return pointJson({setup, series, point}, namesOf(setup.scenario.results));
             })}};
}

QJsonObject rankingJson(const Ranking &ranking, const Run &run)
{
    const Series &first = run.series[ranking.places[0].series];
    return {{"device", json(first.device.id())},
            {"n", json(ranking.n)},
            {"winner", ranking.winner() ? parametersJson(first.parameters) : QJsonValue()},
            {"order",
             arrayOf(ranking.places, [](const Ranking::Place &place) { return place.series; })},
            {"summary", json(rankingText(ranking, run))}};
}

} // namespace

std::string toJson(const Point &point)
{
    return QJsonDocument(pointJson({{}, {}, point}, namesOf(point.results)))
        .toJson(QJsonDocument::Compact)
        .toStdString();
}

std::string toJson(const Run &run)
{
    const auto oneRanking = [&](const Ranking &ranking) { return rankingJson(ranking, run); };
    const auto oneSeries = [&](const Series &series) { return seriesJson(series, run.setup); };
    QJsonObject object = setupJson(run.setup);
    object["format"] = jsonFormat;
    object["id"] = json(run.id);
    object["name"] = json(run.name);
    object["created"] = json(run.created);
    object["tuning"] = arrayOf(Ranking::perDevice(run.series), oneRanking);
    object["series"] = arrayOf(run.series, oneSeries);
    return jsonText(object);
}

std::string toJson(const Inventory &inventory)
{
    return jsonText(
        {{"devices", json(inventory.devices)},
         {"unavailable", arrayOf(inventory.unavailable, [](const UnavailableApi &missing) {
              return QJsonObject{{"api", json(missing.api)},
                                 {"machine", json(missing.machine.name)},
                                 {"reason", json(missing.reason)}};
          })}});
}

std::string toJson(const std::vector<Scenario> &scenarios)
{
    return jsonText({{"scenarios", arrayOf(scenarios, [](const Scenario &scenario) {
                          return QJsonObject{{"id", json(scenario.id)},
                                             {"title", json(scenario.title)},
                                             {"description", json(scenario.description)},
                                             {"range", json(scenario.range.text)},
                                             {"apis", json(scenario.apis())}};
                      })}});
}

} // namespace kwb
