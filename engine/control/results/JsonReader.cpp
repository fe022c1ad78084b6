#include "control/results/JsonReader.h"

#include "common/model/InputError.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/Columns.h"
#include "control/results/JsonValues.h"
#include "control/results/SetupJson.h"

#include <QJsonDocument>
#include <QStringDecoder>

namespace kwb {
namespace {

constexpr std::int64_t maxRunFileBytes = std::int64_t{256} << 20;

Point readPoint(const QJsonValue &in)
{
    if (!in["n"].isDouble() || !in["status"].isString())
        throw InputError("a point has no 'n' or no 'status'");
    auto point = fromJson<Point>(in);
    if (in["kernel_ms"].isDouble()) {
        readJson(in, point.timing);
        std::erase_if(point.timing->chunkTimes, [&](const ChunkTime &chunk) {
            return chunk.launch < 0 || chunk.launch >= std::ssize(point.timing->launches);
        });
    }
    for (const Column &column : standardColumns()) {
        const QJsonValue value = in[QLatin1String(column.name.c_str())];
        if (column.access.read && !value.isUndefined() && !value.isNull())
            inContext(column.name, [&] { column.access.read(value, point); });
    }
    for (const QString &name : in["results"].toObject().keys())
        point.results.push_back({name.toStdString(), numberFromJson(in["results"][name])});
    return point;
}

Series readSeries(const QJsonValue &in)
{
    Series series;
    readFields(in, {{"device", series.device},
                    {"peak_gb_per_s", series.peaks.gigabytesPerSecond},
                    {"peak_write_gb_per_s", series.peaks.writeGigabytesPerSecond},
                    {"peak_copy_gb_per_s", series.peaks.copyGigabytesPerSecond},
                    {"peak_gflop_per_s", series.peaks.gigaflops},
                    {"peak_double_gflop_per_s", series.peaks.doubleGigaflops}});
    for (const auto &point : in["points"].toArray())
        series.points.push_back(readPoint(point));
    for (const QString &name : in["parameters"].toObject().keys())
        series.parameters.push_back(
            {name.toStdString(), fromJson<std::string>(in["parameters"][name])});
    return series;
}

/// Completes `run.setup` from the measurements. The devices always come from there. If the file has
/// no "setup" object, so do the sizes and the names of the results. Also restores the order of the
/// tuning parameters.
void completeSetup(Run &run)
{
    Setup &setup = run.setup;
    const bool rangeIsKnown = !setup.range.values.empty();
    const std::vector<Axis> axes = axesOf(setup.scenario);
    for (Series &series : run.series) {
        // A JSON object does not keep the order of its keys.
        std::ranges::stable_sort(series.parameters, {},
                                 [&](const Define &each) { return findNamed(axes, each.name); });
        if (!contains(setup.devices, series.device))
            setup.devices.push_back(series.device);
        for (const Point &point : series.points) {
            for (const NamedResult &result : point.results) {
                if (setup.scenario.sources.empty() &&
                    !findNamed(setup.scenario.results, result.name))
                    setup.scenario.results.push_back({result.name});
            }
            if (!rangeIsKnown)
                setup.range.values.push_back(point.n);
        }
    }
    if (setup.range.values.empty())
        setup.range.values = {0};
}

QJsonValue parseJson(std::string_view text)
{
    QJsonParseError error;
    const QJsonDocument document =
        QJsonDocument::fromJson(QByteArray::fromRawData(text.data(), std::ssize(text)), &error);
    if (document.isNull())
        throw InputError("line {}: it is not JSON: {}",
                         1 + std::ranges::count(text.substr(0, error.offset), '\n'),
                         error.errorString().toStdString());
    return document.object();
}

} // namespace

Run runFromJson(std::string_view text)
{
    const QJsonValue in = parseJson(text);
    if (in["format"].toInt() > jsonFormat)
        throw InputError("it has format {}, and needs a newer Kernel Workbench",
                         in["format"].toInt());
    if (!in["series"][0]["points"].isArray())
        throw InputError("it is not a run, as Kernel Workbench exports one");
    Run run{.setup = readSetup(in)};
    readFields(in, {{"id", run.id}, {"name", run.name}, {"created", run.created}});
    for (const auto &series : in["series"].toArray())
        run.series.push_back(readSeries(series));
    completeSetup(run);
    return run;
}

Point pointFromJson(std::string_view text)
{
    return readPoint(parseJson(text));
}

Run readRun(const std::filesystem::path &file)
{
    const std::string bytes = readBytes(file, maxRunFileBytes);
    // The file may be in UTF-16, which is what PowerShell writes when output is redirected.
    QStringDecoder decode(QStringDecoder::encodingForData(bytes).value_or(QStringDecoder::Utf8));
    return inContext(file.string(),
                     [&] { return runFromJson(QString(decode(bytes)).toStdString()); });
}

} // namespace kwb
