#include "control/results/JsonReport.h"

#include "control/results/JsonValues.h"
#include "control/results/Summary.h"
#include "control/studies/Growth.h"
#include "control/studies/Limit.h"

#include <cmath>

namespace kwb {
namespace {

QJsonObject coverageJson(const Coverage &coverage)
{
    const auto ifRan = [&](std::int64_t count) {
        return coverage.ran ? json(count) : QJsonValue();
    };
    return {{"instrument", json(coverage.instrument)},
            {"checks", arrayOf(coverage.checks, [](Fault fault) { return json(fault); })},
            {"kernel", json(coverage.kernel)},
            {"ran", coverage.ran},
            {"groups", ifRan(coverage.groups)},
            {"groups_in_all", ifRan(coverage.groupsInAll)},
            {"remark", json(coverage.remark)}};
}

QJsonObject pointJson(const Point &point, const Scenario &scenario)
{
    QJsonObject results;
    for (const ResultSpec &result : scenario.results)
        results.insert(QString::fromStdString(result.name), json(point.result(result.name)));
    const Timing timing = point.timing.value_or(Timing());
    const auto ifTimed = [&](const auto &value) {
        return point.timing ? json(value) : QJsonValue();
    };
    return {{"n", json(point.n)},
            {"status", json(point.status)},
            {"kernel_ms", ifTimed(timing.kernel)},
            {"noise_pct", json(timing.noisePercent)},
            {"samples", ifTimed(timing.samples.size())},
            {"chunks", ifTimed(timing.chunks)},
            {"longest_chunk_ms", ifTimed(timing.longestChunk)},
            {"build_ms", ifTimed(timing.build)},
            {"transfer_ms", ifTimed(timing.transfer)},
            {"check_ms", ifTimed(timing.check)},
            {"check", json(point.check)},
            {"results", results},
            {"coverage", arrayOf(point.coverage, coverageJson)},
            {"findings", arrayOf(point.findings, findingJson)}};
}

QJsonValue nOf(const std::optional<Tally> &tally)
{
    return tally ? json(tally->n) : QJsonValue();
}

QJsonObject limitJson(const Limit &limit)
{
    return {{"exact", limit.isExact()},
            {"status", limit.firstFailing ? json(limit.firstFailing->point->status) : QJsonValue()},
            {"always_failing_n", nOf(limit.alwaysFailing)},
            {"trials", arrayOf(limit.tallies, [](const Tally &tally) {
                 return QJsonObject{
                     {"n", json(tally.n)}, {"runs", tally.runs}, {"failures", tally.failures}};
             })}};
}

QJsonObject seriesJson(const Series &series, const Setup &setup)
{
    const auto growth = fitGrowth(series.points);
    const std::optional<Milliseconds> &watchdog = setup.options.watchdog;
    const auto crossing = watchdog ? forecast(series.points, *watchdog) : std::nullopt;
    const bool searched = setup.purpose == Purpose::Limit;
    const Limit limit = searched ? Limit::of(series.points, setup) : Limit();
    return {{"device", deviceJson(series.device)},
            {"parameters", QJsonObject()},
            {"summary", json(summaryOf(series, setup))},
            {"growth_exponent", growth ? std::round(growth->exponent * 1000) / 1000 : QJsonValue()},
            {"watchdog_n", crossing ? json(crossing->n) : QJsonValue()},
            {"last_passing_n", nOf(limit.lastPassing)},
            {"first_failing_n", nOf(limit.firstFailing)},
            {"limit", searched ? limitJson(limit) : QJsonValue()},
            {"points", arrayOf(series.points, [&](const Point &point) {
                 return pointJson(point, setup.scenario);
             })}};
}

} // namespace

std::string toJson(const Run &run)
{
    const MeasureOptions &options = run.setup.options;
    return jsonText({{"format", jsonFormat},
                     {"id", json(run.id)},
                     {"scenario", json(run.setup.scenario.id)},
                     {"command", json(run.setup.purpose)},
                     {"host_traps", json(options.traps.text())},
                     {"chunk_ms", json(options.chunk)},
                     {"watchdog_ms", json(options.watchdog)},
                     {"seed", json(options.seed)},
                     {"series", arrayOf(run.series, [&](const Series &series) {
                          return seriesJson(series, run.setup);
                      })}});
}

std::string toJson(const Inventory &inventory)
{
    return jsonText(
        {{"devices", arrayOf(inventory.devices, deviceJson)},
         {"unavailable", arrayOf(inventory.unavailable, [](const UnavailableApi &missing) {
              return QJsonObject{{"api", json(missing.api)}, {"reason", json(missing.reason)}};
          })}});
}

std::string toJson(const std::vector<Scenario> &scenarios)
{
    return jsonText({{"scenarios", arrayOf(scenarios, [](const Scenario &scenario) {
                          return QJsonObject{{"id", json(scenario.id)},
                                             {"title", json(scenario.title)},
                                             {"description", json(scenario.description)},
                                             {"range", json(scenario.range.text)},
                                             {"apis", arrayOf(scenario.apis(),
                                                              [](Api api) { return json(api); })}};
                      })}});
}

} // namespace kwb
