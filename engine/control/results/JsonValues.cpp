#include "control/results/JsonValues.h"

#include "common/model/Lists.h"
#include "common/model/Numbers.h"
#include "common/model/Remedies.h"

#include <QJsonDocument>

namespace kwb {

std::vector<JsonField> jsonFields(Device &device)
{
    std::string id = device.id();
    JsonField idField("id", id);
    idField.read = [&device](const QJsonValue &in) {
        device.index = in.toString().section('@', 0, 0).section(':', -1).toInt();
    };
    std::optional<Milliseconds> delay;
    if (device.tdr)
        delay = device.tdr->delay;
    JsonField tdrField("tdr_delay_ms", delay);
    tdrField.read = [&device](const QJsonValue &in) {
        if (in.toDouble() > 0)
            device.tdr = {Milliseconds(in.toDouble())};
    };
    return {idField,
            {"name", device.name},
            {"api", device.api},
            {"type", device.type},
            {"driver", device.driver},
            {"machine", device.machine.name},
            {"host", device.host},
            {"uuid", device.uuid},
            {"compute_units", device.computeUnits},
            {"memory_bytes", device.memoryBytes},
            {"local_bytes", device.localBytes},
            {"has_watchdog", device.hasWatchdog},
            tdrField};
}

std::vector<JsonField> jsonFields(TrailLine &line)
{
    return {{"file", line.file}, {"line", line.line}, {"text", line.text}, {"code", line.code}};
}

std::vector<JsonField> jsonFields(RelatedLine &line)
{
    return {{"file", line.file}, {"line", line.line}, {"text", line.text}};
}

std::vector<JsonField> jsonFields(OptionValue &value)
{
    return {{"option", value.option}, {"value", value.value}, {"placeholder", value.isPlaceholder}};
}

std::vector<JsonField> jsonFields(Remedy &remedy)
{
    return {{"command", remedy.command}, {"options", remedy.options}, {"target", remedy.target}};
}

std::vector<JsonField> jsonFields(Finding &finding)
{
    // "advice" includes the remedies, as kwb prints them. "plain_advice" is read after it, and
    // replaces it. Runs of earlier versions have only "advice".
    JsonField advice("advice", finding.advice);
    advice.value = json(fullAdvice(finding));
    JsonField plainAdvice("plain_advice", finding.advice);
    plainAdvice.read = [&finding](const QJsonValue &in) {
        if (!in.isUndefined())
            readJson(in, finding.advice);
    };
    return {{"kind", finding.kind},
            {"severity", finding.severity},
            {"message", finding.message},
            advice,
            plainAdvice,
            {"stage", finding.stage},
            {"file", finding.file},
            {"line", finding.line},
            {"work_item", finding.workItem},
            {"count", finding.count},
            {"buffer", finding.buffer},
            {"index", finding.index},
            {"step", finding.step},
            {"trail", finding.trail},
            {"remedies", finding.remedies},
            {"related", finding.related}};
}

std::vector<JsonField> jsonFields(Coverage &coverage)
{
    return {{"instrument", coverage.instrument},
            {"checks", coverage.checks},
            {"kernel", coverage.kernel},
            {"ran", coverage.ran},
            {"groups", coverage.groups, coverage.ran},
            {"groups_in_all", coverage.totalGroups, coverage.ran},
            {"remark", coverage.remark},
            {"step", coverage.step},
            {"checked_kernel_ms", coverage.kernelTime}};
}

std::vector<JsonField> jsonFields(ExpectedValue &expected)
{
    return {{"name", expected.name},
            {"offset", expected.offset},
            {"type", expected.scalar},
            {"value", expected.value},
            {"margin", expected.margin}};
}

std::vector<JsonField> jsonFields(LaunchTime &launch)
{
    return {{"kernel", launch.kernel},
            {"ms", launch.time},
            {"registers", launch.resources.registers},
            {"local_bytes", launch.resources.localBytes},
            {"private_bytes", launch.resources.privateBytes},
            {"resident_groups", launch.resources.residentGroups}};
}

std::vector<JsonField> jsonFields(LineProfile &line)
{
    return {{"file", line.file},
            {"line", line.line},
            {"code", line.code},
            {"executions", line.executions},
            {"share_pct", line.sharePercent},
            {"active_lanes_pct", line.activeLanesPercent},
            {"coalescing_pct", line.coalescingPercent},
            {"bank_conflicts", line.bankConflicts},
            {"bank_ways", line.bankWays},
            {"sectors", line.sectors},
            {"local_passes", line.localPasses},
            {"global_bytes", line.globalBytes},
            {"flops", line.flops}};
}

std::vector<JsonField> jsonFields(ProfileTotals &totals)
{
    return {{"loaded_bytes", totals.loadedBytes},
            {"stored_bytes", totals.storedBytes},
            {"memory_bytes", totals.memoryBytes},
            {"memory_bytes_written", totals.memoryBytesWritten},
            {"local_bytes", totals.localBytes},
            {"flops", totals.flops},
            {"double_flops", totals.doubleFlops},
            {"matrix_flops", totals.matrixFlops},
            {"integer_operations", totals.integerOperations},
            {"warp_instructions", totals.warpInstructions},
            {"assumed_gpu", totals.assumedGpu},
            {"sampled", totals.isSampled},
            {"remarks", totals.remarks}};
}

std::vector<JsonField> jsonFields(StepHistory &history)
{
    return {{"count", history.count},
            {"steps_per_sample", history.stepsPerSample},
            {"buffers", history.buffers}};
}

std::vector<JsonField> jsonFields(BufferHistory &history)
{
    // Each member of the samples has an array of its own, as programs that draw charts take it.
    const auto arrayField = [&samples = history.samples](const char *key, auto member) {
        auto values = mapped(samples, member);
        JsonField field(key, values);
        field.read = [&samples, member](const QJsonValue &in) {
            samples.resize(std::max<std::size_t>(samples.size(), in.toArray().size()));
            for (std::size_t i = 0; i < samples.size(); ++i)
                readJson(in[static_cast<qsizetype>(i)], samples[i].*member);
        };
        return field;
    };
    return {{"name", history.name},
            {"first_bad_step", history.firstBadStep},
            arrayField("min", &StepSample::min),
            arrayField("max", &StepSample::max),
            arrayField("non_finite", &StepSample::nonFinite)};
}

std::vector<JsonField> jsonFields(Point &point)
{
    return {{"device", point.device},     {"expected", point.mismatches},
            {"coverage", point.coverage}, {"findings", point.findings},
            {"lines", point.lines},       {"profile", point.profile},
            {"steps", point.steps}};
}

std::vector<JsonField> jsonFields(Timing &timing)
{
    return {{"samples_ms", timing.samples},
            {"remeasured", timing.remeasured},
            {"launches", timing.launches},
            {"chunk_times", timing.chunkTimes}};
}

QJsonObject objectOf(const std::vector<JsonField> &fields)
{
    QJsonObject object;
    for (const JsonField &field : fields)
        object.insert(QLatin1String(field.key), field.value);
    return object;
}

void readFields(const QJsonValue &object, const std::vector<JsonField> &fields)
{
    for (const JsonField &field : fields)
        inContext(field.key, [&] { field.read(object[QLatin1String(field.key)]); });
}

QJsonObject parametersJson(const std::vector<Define> &parameters)
{
    QJsonObject object;
    for (const auto &[name, value] : parameters) {
        const QString text = QString::fromStdString(value);
        const bool isWhole = QString::number(text.toLongLong()) == text;
        const bool isDecimal =
            std::isfinite(text.toDouble()) && QVariant(text.toDouble()).toString() == text;
        object.insert(QString::fromStdString(name), isWhole     ? QJsonValue(text.toLongLong())
                                                    : isDecimal ? QJsonValue(text.toDouble())
                                                                : text);
    }
    return object;
}

std::string jsonText(const QJsonObject &object)
{
    return QJsonDocument(object).toJson().toStdString();
}

std::optional<Number> numberFromJson(const QJsonValue &in)
{
    if (in.isString())
        return parseLiteral(in.toString().toStdString());
    if (in.toVariant().typeId() == QMetaType::LongLong)
        return std::int64_t{in.toInteger()};
    return fromJson<std::optional<double>>(in);
}

} // namespace kwb
