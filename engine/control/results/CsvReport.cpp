#include "control/results/CsvReport.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/Columns.h"
#include "control/results/LineColumns.h"

#include <fmt/core.h>

namespace kwb {
namespace {

using Fields = std::vector<std::string>;

std::string millisecondsField(Milliseconds time)
{
    return fmt::format("{:.6f}", time.count());
}

std::string cellField(const Column &column, const ResultRow &row)
{
    const Cell cell = column.access.get(row);
    if (!cell.number)
        return csvField(cell.text);
    const double value = toDouble(*cell.number);
    if (column.kind == ValueKind::Percent || column.kind == ValueKind::Real)
        return fmt::format("{:.{}f}", value, column.kind == ValueKind::Percent ? 2 : 3);
    return column.kind == ValueKind::Time ? millisecondsField(Milliseconds(value))
                                          : toText(*cell.number);
}

/// The names of all tuning parameters, in the order in which they first appear.
Fields parameterNames(const Run &run)
{
    Fields names;
    for (const Series &series : run.series) {
        for (const Define &parameter : series.parameters) {
            if (!contains(names, parameter.name))
                names.push_back(parameter.name);
        }
    }
    return names;
}

/// Appends `names` to the header. A name that the header already has gets `prefix` in front.
void addColumns(Fields &header, const Fields &names, const std::string &prefix)
{
    for (const std::string &name : names)
        header.push_back(csvField(contains(header, name) ? prefix + name : name));
}

Fields parameterFields(const Series &series, const Fields &names)
{
    Fields fields;
    for (const std::string &name : names) {
        const Define *parameter = findNamed(series.parameters, name);
        const std::string value = parameter ? parameter->value : "";
        // A negative number must stay a number, although csvField() would escape its minus sign as
        // the start of a spreadsheet formula.
        const bool isNegativeNumber = value.size() > 1 && value[0] == '-' &&
                                      value.find_first_not_of("0123456789.", 1) == value.npos;
        fields.push_back(isNegativeNumber ? value : csvField(value));
    }
    return fields;
}

/// Writes a table with the rows that `rowsOf` gives for each point (the measurement at one size n).
/// A row has the point's `columns`, then the fields from `rowsOf`, named by `extraNames`, then the
/// tuning parameters.
std::string csvTable(const Run &run, const std::vector<Column> &columns, const Fields &extraNames,
                     const std::function<std::vector<Fields>(const Point &)> &rowsOf)
{
    const Fields parameters = parameterNames(run);
    Fields header;
    addColumns(header, namesOf(columns), "result.");
    append(header, extraNames);
    addColumns(header, parameters, "parameter.");
    std::string csv = joined(header, ",") + "\r\n";
    for (const Series &series : run.series) {
        for (const Point &point : series.points) {
            Fields cells(columns.size());
            std::ranges::transform(columns, cells.begin(), [&](const Column &column) {
                return cellField(column, {run.setup, series, point});
            });
            for (Fields &fields : rowsOf(point)) {
                fields.insert(fields.begin(), cells.begin(), cells.end());
                append(fields, parameterFields(series, parameters));
                csv += joined(fields, ",") + "\r\n";
            }
        }
    }
    return csv;
}

/// The columns that identify a point, for tables that have several rows per point.
std::vector<Column> pointKeyColumns()
{
    const auto named = [](const char *name) { return *findNamed(standardColumns(), name); };
    return {named("scenario"), named("device"), named("device_id"), named("n"), named("status")};
}

} // namespace

std::string escapeFormula(std::string_view text)
{
    const std::size_t first = text.find_first_not_of(' ');
    const bool isFormula =
        first != text.npos && std::string_view("=+-@\t\r").find(text[first]) != text.npos;
    return std::string(isFormula ? "'" : "").append(text);
}

std::string csvField(std::string_view raw)
{
    std::string text = escapeFormula(raw);
    // A semicolon is quoted too, because some spreadsheets take it for a separator.
    if (text.find_first_of(",;\"\r\n\t") == std::string::npos)
        return text;
    std::string quoted = "\"";
    for (const char c : text)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

std::string toCsv(const Run &run)
{
    return csvTable(run, columnsFor(InCsv, run.setup.scenario), {},
                    [](const Point &) { return std::vector<Fields>(1); });
}

std::string samplesCsv(const Run &run)
{
    const auto rowsOf = [](const Point &point) {
        const Timing timing = point.timing.value_or(Timing());
        std::vector<Fields> rows;
        rows.reserve(timing.samples.size());
        for (const Milliseconds time : timing.samples)
            rows.push_back({std::to_string(rows.size() + 1), millisecondsField(time)});
        return rows;
    };
    return csvTable(run, pointKeyColumns(), {"sample", "kernel_ms"}, rowsOf);
}

std::string chunksCsv(const Run &run)
{
    const auto rowsOf = [](const Point &point) {
        const Timing timing = point.timing.value_or(Timing());
        std::vector<Fields> rows;
        rows.reserve(timing.chunkTimes.size());
        for (const ChunkTime &chunk : timing.chunkTimes)
            rows.push_back({std::to_string(chunk.number),
                            csvField(timing.launches.at(chunk.launch).kernel),
                            std::to_string(chunk.groups), millisecondsField(chunk.time)});
        return rows;
    };
    return csvTable(run, pointKeyColumns(), {"chunk", "kernel", "groups", "chunk_ms"}, rowsOf);
}

std::string linesCsv(const Run &run)
{
    const auto rowOf = [](const LineProfile &line) {
        Fields row{csvField(line.file), std::to_string(line.line)};
        for (const LineColumn &column : lineColumns()) {
            const std::optional<double> value = column.value(line);
            const int decimals = column.decimals > 0 || !column.unit.empty() ? 2 : 0;
            row.push_back(value ? fmt::format("{:.{}f}", *value, decimals) : "");
        }
        row.push_back(csvField(line.code));
        return row;
    };
    Fields names{"file", "line"};
    append(names, namesOf(lineColumns()));
    names.emplace_back("code");
    return csvTable(run, pointKeyColumns(), names,
                    [&](const Point &point) { return mapped(point.lines, rowOf); });
}

} // namespace kwb
