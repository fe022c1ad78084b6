#include "control/results/Columns.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/JsonValues.h"
#include "control/results/Rates.h"
#include "control/results/Summary.h"

#include <fmt/core.h>

namespace kwb {
namespace {

template <class T>
Cell toCell(const T &value)
{
    if constexpr (requires { value.has_value(); })
        return value ? toCell(*value) : Cell();
    else if constexpr (std::is_enum_v<T>)
        return toCell(nameOf(value));
    else if constexpr (std::is_convertible_v<T, std::string_view>)
        return {.text = std::string(value)};
    else if constexpr (std::is_same_v<T, Milliseconds>)
        return {value.count()};
    else
        return {value};
}

/// Returns a pointer to the Point itself, its WorkAmount or its Timing, whichever type `Part` is.
/// Returns null if the point has no Timing.
template <class Part>
auto *partOf(auto &point)
{
    if constexpr (std::is_same_v<Part, Timing>)
        return point.timing ? &*point.timing : nullptr;
    else if constexpr (std::is_same_v<Part, WorkAmount>)
        return &point.work;
    else
        return &point;
}

/// Makes the accessors of a column that shows a member of Point, Timing or WorkAmount. The member
/// is also read back from JSON.
template <class T, class Part>
Column::Access stored(T Part::*member)
{
    return {[member](const ResultRow &row) {
                const Part *part = partOf<Part>(row.point);
                return part ? toCell(part->*member) : Cell();
            },
            [member](const QJsonValue &value, Point &point) {
                if (Part *part = partOf<Part>(point))
                    readJson(value, part->*member);
            }};
}

/// Makes the accessor of a column whose value `get` works out from a row. The value is not read
/// back from JSON.
Column::Access computed(auto get)
{
    return {[get](const ResultRow &row) { return toCell(get(row)); }};
}

Column::Access ofDevice(auto member)
{
    return computed(
        [member](auto &row) { return std::invoke(member, row.series.deviceOf(row.point)); });
}

Column::Access ofRates(std::optional<double> Rates::*rate)
{
    return computed([rate](auto &row) { return Rates::of(row.point, row.series.peaks).*rate; });
}

std::string deviceAndConfiguration(const ResultRow &row)
{
    return std::string(trimmed(workerText(row.series.deviceOf(row.point), row.point.worker) + ' ' +
                               configurationText(row.series.parameters)));
}

std::optional<std::int64_t> sampleCount(const ResultRow &row)
{
    return row.point.timing ? std::optional(std::ssize(row.point.timing->samples)) : std::nullopt;
}

std::string findingKinds(const ResultRow &row)
{
    std::vector<std::string> kinds;
    for (const Finding &finding : row.point.findings) {
        if (!contains(kinds, finding.kind))
            kinds.push_back(finding.kind);
    }
    return joined(kinds, " ");
}

std::string findingMessages(const ResultRow &row)
{
    std::vector<std::string> messages;
    std::ranges::transform(row.point.findings, std::back_inserter(messages), &Finding::message);
    return joined(messages, " ");
}

} // namespace

const std::vector<Column> &standardColumns()
{
    using enum ValueKind;
    constexpr auto statesBytes = [](const Scenario &s) { return !s.bytes.text.empty(); };
    constexpr auto statesOperations = [](const Scenario &s) { return !s.operations.text.empty(); };
    // Scripts rely on the names and on the order of the CSV columns, so add new columns at the end.
    // Each entry has a name, title, unit, kind and flags; then the help; then the access.
    // Make a new stored member a std::optional, so that older runs show it as unknown and not as 0.
    // clang-format off
    static const std::vector<Column> columns = {
        {"scenario", "Scenario", "", Text, InCsv, "The scenario or kernel file",
         computed([](auto &row) { return row.setup.scenario.id; })},
        {"device", "Device", "", Text, InCsv, "The device's name", ofDevice(&Device::name)},
        {"device", "Device", "", Text, InWindow, "The device that measured the point",
         computed(deviceAndConfiguration)},
        {"n", "n", "", Size, Everywhere, "The size of the problem", stored(&Point::n)},
        {"status", "Status", "", Text, Everywhere, "How the point ended", stored(&Point::status), "", 17},
        {"kernel_ms", "Time", "ms", Time, Everywhere,
         "Device time over all launches of one pass: the median of the samples",
         stored(&Timing::kernel), "kernel time"},
        {"noise_pct", "Noise", "%", Percent, Everywhere, "The spread of the samples",
         stored(&Timing::noisePercent)},
        {"samples", "Samples", "", Count, Everywhere | IsDetail, "The number of timed passes",
         computed(sampleCount)},
        {"chunks", "Chunks", "", Count, Everywhere | IsDetail, "The number of launches in one pass",
         stored(&Timing::chunks)},
        {"longest_chunk_ms", "Longest", "ms", Time, Everywhere | IsDetail,
         "The longest chunk, which is what a watchdog sees", stored(&Timing::longestChunk), "", 8},
        {"check", "Check", "", Text, Everywhere, "Whether the output agrees with the reference",
         stored(&Point::check), "", 6},
        {"findings", "Findings", "", Text, InCsv, "The findings' kinds", computed(findingKinds)},
        {"message", "Message", "", Text, InCsv, "The findings' text", computed(findingMessages)},
        {"device_id", "Device id", "", Text, InCsv, "The name by which the device is chosen", ofDevice(&Device::id)},
        {"build_ms", "Build", "ms", Time, InFiles, "Time spent compiling", stored(&Timing::build)},
        {"transfer_ms", "Transfers", "ms", Time, InFiles, "Time spent filling and reading buffers",
         stored(&Timing::transfer)},
        {"check_ms", "Checking", "ms", Time, InFiles, "Time spent checking the output",
         stored(&Timing::check)},
        {"title", "Title", "", Text, InCsv, "The scenario's title",
         computed([](auto &row) { return row.setup.scenario.title; })},
        {"cache", "Cache", "", Text, InCsv, "Cold if the cache was flushed before each pass",
         computed([](auto &row) { return row.setup.options.coldCache ? "cold" : "warm"; })},
        {"bytes", "Bytes", "", Count, InJson, "The bytes that one pass moves, by the scenario",
         stored(&WorkAmount::bytes)},
        {"bytes_written", "Bytes written", "", Count, InJson, "The part of the bytes that is written",
         stored(&WorkAmount::bytesWritten)},
        {"operations", "Operations", "", Count, InJson, "The operations of a pass, by the scenario",
         stored(&WorkAmount::operations)},
        {"double_operations", "Double operations", "", Count, InJson,
         "Those of the operations that are in double precision",
         stored(&WorkAmount::doubleOperations)},
        {"gb_per_s", "GB/s", "GB/s", Real, Everywhere, "The scenario's bytes divided by the time",
         ofRates(&Rates::gigabytesPerSecond), "GB/s", 7, statesBytes},
        {"gflop_per_s", "GFLOP/s", "GFLOP/s", Real, Everywhere,
         "The scenario's operations divided by the time",
         ofRates(&Rates::gigaflops), "GFLOP/s", 7, statesOperations},
        {"peak_pct", "% of peak", "%", Real, InWindow | InFiles,
         "The larger of the shares of the device's peak bandwidth and peak arithmetic",
         ofRates(&Rates::percentOfPeak), "", 0,
         [=](const Scenario &s) { return !s.isPeak && (statesBytes(s) || statesOperations(s)); }},
        {"host", "Host", "", Text, InCsv, "Where a remote worker ran", ofDevice(&Device::host)},
        {"device_uuid", "UUID", "", Text, InCsv, "The device's UUID", ofDevice(&Device::uuid)},
        {"worker", "Worker", "", Count, InFiles, "Which worker of a shared sweep measured the point",
         stored(&Point::worker)},
        {"pauses", "Pauses", "", Count, InWindow | InFiles,
         "How many launches of one pass ended with paused threads", stored(&Timing::pauses)},
    };
    // clang-format on
    return columns;
}

std::vector<Column> columnsFor(ColumnFlag output, const Scenario &scenario)
{
    std::vector<Column> columns;
    std::ranges::copy_if(standardColumns(), std::back_inserter(columns), [&](const Column &column) {
        return (column.flags & output) != 0 &&
               (output == InCsv || !column.isShownFor || column.isShownFor(scenario));
    });
    for (const std::string &name : namesOf(scenario.results))
        columns.push_back({name, name, "", ValueKind::Size, Everywhere, "A result of the scenario",
                           computed([name](auto &row) { return row.point.result(name); }), name});
    return columns;
}

std::string Column::displayText(const ResultRow &row) const
{
    const Cell cell = access.get(row);
    if (!cell.number || !cell.text.empty())
        return cell.text;
    switch (kind) {
    case ValueKind::Time:
        return timeText(Milliseconds(toDouble(*cell.number)));
    case ValueKind::Percent:
        return fmt::format("{:.1f}%", toDouble(*cell.number));
    case ValueKind::Real:
        return rateText(toDouble(*cell.number));
    default:
        return digitGrouped(*cell.number);
    }
}

} // namespace kwb
