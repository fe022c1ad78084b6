#include "control/results/CsvReport.h"

#include "common/model/Text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

std::string milliseconds(Milliseconds time)
{
    return fmt::format("{:.6f}", time.count());
}

std::vector<std::string> header(const Run &run)
{
    std::vector<std::string> names{"scenario",         "device",    "n",           "status",
                                   "kernel_ms",        "noise_pct", "samples",     "chunks",
                                   "longest_chunk_ms", "check",     "findings",    "message",
                                   "device_id",        "build_ms",  "transfer_ms", "check_ms"};
    for (const ResultSpec &result : run.setup.scenario.results) {
        const bool taken = std::ranges::count(names, result.name) > 0;
        names.push_back(csvField(taken ? "result." + result.name : result.name));
    }
    return names;
}

std::vector<std::string> row(const Run &run, const Series &series, const Point &point)
{
    std::vector<std::string> kinds;
    std::vector<std::string> messages;
    for (const Finding &finding : point.findings) {
        if (std::ranges::count(kinds, finding.kind) == 0)
            kinds.push_back(finding.kind);
        messages.push_back(finding.message);
    }
    const Timing timing = point.timing.value_or(Timing());
    const auto ifTimed = [&](const std::string &text) { return point.timing ? text : ""; };

    std::vector<std::string> fields{
        csvField(run.setup.scenario.id),
        csvField(series.device.name),
        std::to_string(point.n),
        std::string(nameOf(point.status)),
        ifTimed(milliseconds(timing.kernel)),
        timing.noisePercent ? fmt::format("{:.2f}", *timing.noisePercent) : "",
        ifTimed(std::to_string(timing.samples.size())),
        ifTimed(std::to_string(timing.chunks)),
        ifTimed(milliseconds(timing.longestChunk)),
        std::string(nameOf(point.check)),
        csvField(joined(kinds, " ")),
        csvField(joined(messages, " ")),
        series.device.id(),
        ifTimed(milliseconds(timing.build)),
        ifTimed(milliseconds(timing.transfer)),
        ifTimed(milliseconds(timing.check))};
    for (const ResultSpec &result : run.setup.scenario.results) {
        const std::optional<Number> value = point.result(result.name);
        fields.push_back(value ? toText(*value) : "");
    }
    return fields;
}

} // namespace

std::string defused(std::string_view text)
{
    const std::size_t first = text.find_first_not_of(' ');
    const bool formula =
        first != text.npos && std::string_view("=+-@\t\r").find(text[first]) != text.npos;
    return std::string(formula ? "'" : "").append(text);
}

std::string csvField(std::string_view raw)
{
    std::string text = defused(raw);
    // A semicolon is quoted too, since some spreadsheets split at it.
    if (text.find_first_of(",;\"\r\n\t") == std::string::npos)
        return text;
    std::string quoted = "\"";
    for (const char c : text)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

std::string toCsv(const Run &run)
{
    std::string csv = joined(header(run), ",") + "\r\n";
    for (const Series &series : run.series) {
        for (const Point &point : series.points)
            csv += joined(row(run, series, point), ",") + "\r\n";
    }
    return csv;
}

} // namespace kwb
