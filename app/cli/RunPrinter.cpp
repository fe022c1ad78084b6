#include "RunPrinter.h"

#include "ProfilePrinter.h"
#include "common/model/Lists.h"
#include "common/model/Remedies.h"
#include "common/model/Text.h"
#include "control/results/Summary.h"
#include "control/scenario/StepSyntax.h"
#include "control/studies/Growth.h"

#include <fmt/core.h>

#include <algorithm>

namespace kwb {
namespace {

std::string settingText(const std::optional<Milliseconds> &time)
{
    return time ? timeText(*time) : "off";
}

/// Each line of the trail, with its values under its code.
std::string trailText(const Finding &finding)
{
    std::string text;
    for (const TrailLine &line : finding.trail) {
        const std::string place = line.file == finding.file
                                      ? fmt::format("{:>6} | ", line.line)
                                      : fmt::format("    {}:{} | ", line.file, line.line);
        if (!line.code.empty())
            text += place + line.code + '\n' + wrapped(line.text, 13);
        else
            text += place + line.text + '\n';
    }
    return text.empty() ? "" : "  How the work-item got there:\n" + text;
}

std::string pauseText(const MeasureOptions &options)
{
    if (!options.pause)
        return "";
    return options.pauseLimit ? " with pauses for up to " + timeText(*options.pauseLimit)
                              : " with pauses";
}

/// A sentence on the registers and memory of each kernel that ran.
std::vector<std::string> resourcesTexts(const Timing &timing)
{
    std::vector<std::string> lines;
    for (const LaunchTime &launch : timing.launches) {
        const std::string line = resourcesText(launch);
        if (launch.time > Milliseconds::zero() && !line.empty() && !contains(lines, line))
            lines.push_back(line);
    }
    return lines;
}

} // namespace

RunPrinter::RunPrinter(const Run &run) : m_run(run)
{
    const Setup &setup = run.setup;
    const auto addLabel = [this](const char *title, std::size_t width, auto textOf) {
        m_columns.push_back({.kind = ValueKind::Text,
                             .access = {[=](auto &row) { return Cell{.text = textOf(row)}; }},
                             .terminalTitle = title,
                             .terminalWidth = width});
    };
    if (setup.devices.size() > 1 || setup.jobs > 1) {
        const auto lastWorker = setup.jobs > 1 ? std::optional(setup.jobs) : std::nullopt;
        std::size_t width = 8;
        for (const Device &device : lastWorker ? setup.sharingDevices : setup.devices)
            width = std::max(width, workerText(device, lastWorker).size());
        addLabel("device", width, [](const ResultRow &row) {
            return workerText(row.series.deviceOf(row.point), row.point.worker);
        });
    }
    if (run.isTuning()) {
        std::size_t width = 0;
        for (const Series &series : run.series)
            width = std::max(width, configurationText(series.parameters).size());
        addLabel("configuration", width,
                 [](const ResultRow &row) { return configurationText(row.series.parameters); });
    }
    append(m_columns, columnsFor(InTerminal, setup.scenario));
    const std::size_t widestN = std::min<std::size_t>(
        digitGrouped(std::ranges::max(setup.range.values)).size(), setup.range.openEnded ? 13 : 30);
    for (Column &column : m_columns) {
        if (column.terminalTitle.empty())
            column.terminalTitle = lowered(column.title);
        column.terminalWidth = std::max({column.terminalWidth, column.terminalTitle.size(),
                                         column.kind == ValueKind::Size ? widestN : 0});
    }
}

std::string RunPrinter::tableLine(const std::function<std::string(const Column &)> &textOf) const
{
    std::string text;
    for (const Column &column : m_columns)
        text += column.kind == ValueKind::Text
                    ? fmt::format("{:<{}}  ", textOf(column), column.terminalWidth)
                    : fmt::format("{:>{}}  ", textOf(column), column.terminalWidth);
    return text.erase(text.find_last_not_of(' ') + 1) + '\n';
}

std::string RunPrinter::pointLine(int series, const Point &point) const
{
    return tableLine([&](const Column &column) {
        const std::string text = column.displayText({m_run.setup, m_run.series[series], point});
        return text.empty() && column.kind != ValueKind::Text ? "-" : text;
    });
}

std::string RunPrinter::heading(const std::string &guesses) const
{
    const Setup &setup = m_run.setup;
    std::string text = setup.scenario.id;
    if (!setup.scenario.title.empty())
        text += ": " + setup.scenario.title;
    std::vector<Device> listed;
    for (const Device &device :
         setup.sharingDevices.empty() ? setup.devices : setup.sharingDevices) {
        if (!contains(listed, device))
            text += fmt::format("\n{}: {}", device.id(), listed.emplace_back(device).name);
    }
    if (const std::string steps = stepsText(setup.scenario); !steps.empty())
        text += '\n' + steps;
    if (setup.jobs > 1)
        text += fmt::format("\nshared among up to {} workers", setup.jobs);
    return fmt::format(
        "{}\nchunk {}{}, watchdog {}, {} cache{}\n{}\n{}", text, settingText(setup.options.chunk),
        pauseText(setup.options), settingText(setup.options.watchdog),
        setup.options.coldCache ? "cold" : "warm",
        setup.options.traps.any() ? ", host traps: " + setup.options.traps.text() : "", guesses,
        tableLine(&Column::terminalTitle));
}

std::string RunPrinter::rows(const std::vector<SeriesPoint> &points) const
{
    constexpr std::int64_t maxSkippedRows = 8;
    std::string text;
    std::int64_t skipped = 0;
    for (const SeriesPoint &each : points) {
        if (each.replaces || (each.point.status >= Status::Skipped && ++skipped > maxSkippedRows))
            continue;
        text += pointLine(each.series, each.point);
    }
    if (skipped > maxSkippedRows)
        text += fmt::format("... and {} more that did not run\n",
                            digitGrouped(skipped - maxSkippedRows));
    return text;
}

std::string RunPrinter::conclusion() const
{
    if (m_run.setup.kind == StudyKind::Profile) {
        std::string text = summariesText();
        for (const Series &series : m_run.series) {
            const std::string table = series.points.empty() ? "" : profileTable(series.points[0]);
            if (m_run.series.size() > 1 && !table.empty())
                text += "\nOn " + series.label() + ':';
            text += table;
        }
        return text + findingsText();
    }
    std::string text = findingsText();
    for (const Ranking &ranking : Ranking::perDevice(m_run.series))
        text += rankedTable(ranking);
    return text + summariesText();
}

std::string RunPrinter::findingsText() const
{
    constexpr int maxPerKind = 20;
    const bool severalSeries = m_run.series.size() > 1;
    std::string text;
    const std::vector<MergedFinding> findings = mergedFindings(m_run);
    std::vector<std::string> kinds;
    std::vector<std::string> advice;
    std::int64_t omitted = 0;
    for (const MergedFinding &merged : findings) {
        const Finding &finding = merged.finding;
        if (std::ranges::count(kinds, finding.kind) == maxPerKind) {
            ++omitted;
            continue;
        }
        kinds.push_back(finding.kind);
        text += fmt::format("\n{}: {} at {}", nameOf(finding.severity), finding.kind,
                            pointsText(merged, m_run));
        if (severalSeries)
            text += " on " + m_run.series[merged.series].label();
        if (finding.stage)
            text += fmt::format(", in the {} stage", nameOf(*finding.stage));
        const std::string place = locationOf(finding);
        text += '\n' + wrapped(place.empty() ? finding.message : place + ": " + finding.message, 2);
        text += wrapped(occurrenceOf(finding), 2) + trailText(finding);
        const std::string next = fullAdvice(finding);
        if (!next.empty() && std::ranges::count(advice, next) == 0)
            text += wrapped("Next: " + advice.emplace_back(next), 2);
    }
    if (omitted > 0)
        text += fmt::format("\n{} of these kinds; --json has them all.\n",
                            countText(omitted, "more finding"));
    return text;
}

std::string RunPrinter::summariesText() const
{
    std::string text = "\n";
    for (const SeriesSummary &summary : summariesOf(m_run)) {
        const Series &series = m_run.series[summary.series];
        const std::string prefix = m_run.setup.devices.size() > 1
                                       ? series.device.name + " (" + series.device.id() + "): "
                                       : "";
        const Point *largest =
            m_run.setup.kind == StudyKind::Sweep ? largestTimed(series.points) : nullptr;
        for (const std::string &line :
             largest ? resourcesTexts(*largest->timing) : std::vector<std::string>())
            text += wrapped(prefix + line, 0);
        text += wrapped(prefix + summary.text, 0);
    }
    return text;
}

std::string RunPrinter::rankedTable(const Ranking &ranking) const
{
    constexpr std::size_t maxRankedRows = 20;
    std::string text = fmt::format(
        "\n{} n = {}, {}:\n    {}", ranking.places[0].canWin() ? "Ranked at" : "At",
        digitGrouped(ranking.n),
        ranking.places[0].canWin() ? "with the leaders (*) measured again" : "where none can win",
        tableLine(&Column::terminalTitle));
    for (std::size_t rank = 0; rank < std::min(maxRankedRows, ranking.places.size()); ++rank) {
        const Ranking::Place &place = ranking.places[rank];
        if (place.point)
            text += fmt::format("{:>2}{} {}", place.canWin() ? std::to_string(rank + 1) : "-",
                                place.wasRemeasured() ? '*' : ' ',
                                pointLine(place.series, *place.point));
    }
    return text;
}

std::string wrapped(std::string_view text, std::size_t indent)
{
    constexpr std::size_t columns = 100;
    const std::size_t lineWidth = columns - indent;
    std::string result;
    for (std::string_view rest : linesOf(text)) {
        while (!rest.empty()) {
            std::size_t end = rest.size() <= lineWidth ? rest.size() : rest.rfind(' ', lineWidth);
            if (end == rest.npos)
                end = std::min(rest.find(' '), rest.size());
            result.append(indent, ' ').append(rest.substr(0, end)).append("\n");
            rest.remove_prefix(std::min(end + 1, rest.size()));
        }
    }
    return result;
}

} // namespace kwb
