#include "control/results/JsonReport.h"

#include "control/results/Summary.h"
#include "control/studies/Growth.h"
#include "control/studies/Limit.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <cmath>

namespace kwb {
namespace {

QJsonValue json(std::string_view text)
{
    return text.empty() ? QJsonValue() : QString::fromUtf8(text);
}

QJsonValue json(const std::string &text)
{
    return json(std::string_view(text));
}

template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
QJsonValue json(T value)
{
    if constexpr (std::is_enum_v<T>)
        return json(nameOf(value));
    else if constexpr (std::is_same_v<T, bool> || std::is_floating_point_v<T>)
        return value;
    else if (std::in_range<qint64>(value))
        return static_cast<qint64>(value);
    else // Qt would round it to a double.
        return QString::number(value);
}

QJsonValue json(Milliseconds time)
{
    return std::round(time.count() * 1e6) / 1e6;
}

QJsonValue json(const Number &number)
{
    return std::visit([](auto value) { return json(value); }, number);
}

template <class T>
QJsonValue json(const std::optional<T> &value)
{
    return value ? json(*value) : QJsonValue();
}

template <class Items, class Convert>
QJsonArray arrayOf(const Items &items, Convert convert)
{
    QJsonArray array;
    for (const auto &item : items)
        array.append(convert(item));
    return array;
}

QJsonValue json(const std::optional<Extent> &extent)
{
    return extent ? QJsonValue(arrayOf(*extent, [](std::int64_t each) { return json(each); }))
                  : QJsonValue();
}

QJsonObject deviceJson(const Device &device)
{
    return {{"id", json(device.id())},
            {"name", json(device.name)},
            {"api", json(device.api)},
            {"type", json(device.type)},
            {"driver", json(device.driver)},
            {"compute_units", json(device.computeUnits)},
            {"memory_bytes", json(device.memoryBytes)},
            {"local_bytes", json(device.localBytes)},
            {"has_watchdog", json(device.hasWatchdog)}};
}

QJsonObject findingJson(const Finding &finding)
{
    return {{"kind", json(finding.kind)},       {"severity", json(finding.severity)},
            {"message", json(finding.message)}, {"advice", json(finding.advice)},
            {"stage", json(finding.stage)},     {"file", json(finding.file)},
            {"line", json(finding.line)},       {"work_item", json(finding.workItem)},
            {"count", json(finding.count)},     {"buffer", json(finding.buffer)},
            {"index", json(finding.index)}};
}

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

QJsonValue json(const std::optional<Tally> &tally)
{
    return tally ? json(tally->n) : QJsonValue();
}

QJsonObject limitJson(const Limit &limit)
{
    return {{"exact", limit.isExact()},
            {"status", limit.firstFailing ? json(limit.firstFailing->point->status) : QJsonValue()},
            {"always_failing_n", json(limit.alwaysFailing)},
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
            {"last_passing_n", json(limit.lastPassing)},
            {"first_failing_n", json(limit.firstFailing)},
            {"limit", searched ? limitJson(limit) : QJsonValue()},
            {"points", arrayOf(series.points, [&](const Point &point) {
                 return pointJson(point, setup.scenario);
             })}};
}

std::string text(const QJsonObject &object)
{
    return QJsonDocument(object).toJson().toStdString();
}

} // namespace

std::string toJson(const Run &run)
{
    const MeasureOptions &options = run.setup.options;
    return text({{"format", jsonFormat},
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
    return text(
        {{"devices", arrayOf(inventory.devices, deviceJson)},
         {"unavailable", arrayOf(inventory.unavailable, [](const UnavailableApi &missing) {
              return QJsonObject{{"api", json(missing.api)}, {"reason", json(missing.reason)}};
          })}});
}

std::string toJson(const std::vector<Scenario> &scenarios)
{
    return text({{"scenarios", arrayOf(scenarios, [](const Scenario &scenario) {
                      return QJsonObject{
                          {"id", json(scenario.id)},
                          {"title", json(scenario.title)},
                          {"description", json(scenario.description)},
                          {"range", json(scenario.range.text)},
                          {"apis", arrayOf(scenario.apis(), [](Api api) { return json(api); })}};
                  })}});
}

} // namespace kwb
