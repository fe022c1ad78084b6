#include "control/results/Exports.h"

#include "control/results/CsvReport.h"
#include "control/results/JsonReport.h"
#include "control/results/JsonValues.h"

#include <numeric>

namespace kwb {
namespace {

/// The name of a status in the "invalidity" field of T4, the results format of autotuners.
const char *invalidityOf(Status status)
{
    switch (status) {
    case Status::Ok:
        return "correct";
    case Status::WrongResult:
    case Status::NonFiniteOutput:
        return "correctness";
    case Status::Timeout:
        return "timeout";
    case Status::BuildError:
        return "compile";
    default:
        return "runtime";
    }
}

QJsonObject t4Result(const Run &run, const Series &series, const Point &point)
{
    QJsonObject configuration = parametersJson(series.parameters);
    if (run.setup.range.values.size() > 1)
        configuration.insert("n", json(point.n));
    if (run.setup.devices.size() > 1)
        configuration.insert("device", json(series.device.id()));
    const Timing timing = point.timing.value_or(Timing());
    const bool passed = point.status == Status::Ok;
    // Kernel Tuner writes the key "compilation" but its schema says "compilation_time", so both are
    // given.
    const QJsonObject times{
        {"compilation", json(timing.build)},
        {"compilation_time", json(timing.build)},
        {"benchmark",
         json(std::accumulate(timing.samples.begin(), timing.samples.end(), Milliseconds()))},
        {"framework", json(timing.transfer)},
        {"search_algorithm", 0},
        {"validation", json(timing.check)},
        {"runtimes", json(timing.samples)}};
    return {{"timestamp", json(run.created)},
            {"configuration", configuration},
            {"times", times},
            {"invalidity", invalidityOf(point.status)},
            {"correctness", passed ? 1 : 0},
            {"measurements",
             QJsonArray{QJsonObject{{"name", "time"},
                                    {"value", passed ? json(timing.kernel) : json(point.status)},
                                    {"unit", "ms"}}}},
            {"objectives", QJsonArray{"time"}}};
}

/// Writes the results format of the T4 autotuning schema, version 1.0.0.
std::string toT4(const Run &run)
{
    QJsonArray results;
    for (const Series &series : run.series) {
        for (const Point &point : series.points) {
            if (point.status < Status::Skipped)
                results.append(t4Result(run, series, point));
        }
    }
    return jsonText({{"schema_version", "1.0.0"},
                     {"metadata", QJsonObject{{"timeunit", "milliseconds"}}},
                     {"results", results}});
}

} // namespace

std::string exported(const Run &run, Export format)
{
    // The writers stand in the order of the enumerators of Export.
    constexpr std::array<std::string (*)(const Run &), enumNames<Export>.size()> writers = {
        toCsv, samplesCsv, chunksCsv, linesCsv, toJson, toT4};
    const auto write = writers.at(static_cast<std::size_t>(format));
    if (run.setup.jobs == 1)
        return write(run);
    // When several workers share the sizes, the points are stored in the order in which they
    // finished, so sort them by size.
    Run sorted = run;
    for (Series &series : sorted.series)
        std::ranges::stable_sort(series.points, {}, &Point::n);
    return write(sorted);
}

} // namespace kwb
