#include "ProfilePrinter.h"

#include "RunPrinter.h"
#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/results/LineColumns.h"
#include "control/results/Summary.h"

#include <QString>
#include <fmt/core.h>

namespace kwb {
namespace {

constexpr std::size_t maxProfileRows = 60;

/// The lines that have notes or the largest shares, in the order of the source.
std::vector<LineProfile> shownLines(const Point &point)
{
    std::vector<LineProfile> lines = point.lines;
    std::ranges::stable_sort(lines, std::greater(), [&](const LineProfile &line) {
        const bool hasNote = std::ranges::any_of(point.findings, [&](const Finding &finding) {
            return finding.line == line.line && finding.file == line.file;
        });
        return std::pair(hasNote, line.sharePercent);
    });
    lines.resize(std::min(lines.size(), maxProfileRows));
    std::ranges::sort(lines, {}, [](auto &line) { return std::tie(line.file, line.line); });
    return lines;
}

std::string shortCode(const std::string &code)
{
    constexpr qsizetype width = 52;
    const QString text = QString::fromStdString(code).simplified();
    return (text.size() > width ? text.left(width - 3) + "..." : text).toStdString();
}

std::string totalsText(const ProfileTotals &totals)
{
    const auto amount = [](std::int64_t count) {
        return approximateText(static_cast<double>(count));
    };
    std::string text = fmt::format(
        "In all, the work-items load {} and store {} of global memory, of which about "
        "{} must pass the caches, and do {} floating-point and {} integer operations.",
        bytesText(totals.loadedBytes), bytesText(totals.storedBytes), bytesText(totals.memoryBytes),
        amount(totals.flops), amount(totals.integerOperations));
    if (totals.matrixFlops > 0)
        text += fmt::format(" Tensor cores do {} more.", amount(totals.matrixFlops));
    return text;
}

} // namespace

std::string profileTable(const Point &point)
{
    if (!point.profile)
        return {};
    const std::vector<LineProfile> lines = shownLines(point);
    const std::vector<LineColumn> columns = filtered(lineColumns(), &LineColumn::isBrief);
    std::string text = "\nCounts by line; the share is one of instructions, not of time:\n";
    std::vector<std::string> rows(lines.size() + 1);
    rows[0] = " line";
    for (std::size_t i = 0; i < lines.size(); ++i)
        rows[i + 1] = fmt::format("{:>5}", lines[i].line);
    for (const LineColumn &column : columns) {
        std::vector<std::string> cells{lowered(column.title)};
        for (const LineProfile &line : lines) {
            const bool isPointless = column.name == "bank_conflicts" && !line.localPasses;
            cells.push_back(isPointless || !column.value(line) ? "-" : column.text(line));
        }
        const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
        for (std::size_t i = 0; i < rows.size(); ++i)
            rows[i] += fmt::format("  {:>{}}", cells[i], width);
    }
    text += rows[0] + '\n';
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (i == 0 || lines[i].file != lines[i - 1].file)
            text += lines[i].file + ":\n";
        text += rows[i + 1] + (lines[i].code.empty() ? "" : "  " + shortCode(lines[i].code)) + '\n';
    }
    if (const auto more = std::ssize(point.lines) - std::ssize(lines); more > 0)
        text +=
            fmt::format("... and {} with smaller shares; --json and --lines-csv have them all.\n",
                        countText(more, "more line"));
    text += '\n';
    for (const LaunchTime &launch : point.timing.value_or(Timing()).launches)
        text += wrapped(resourcesText(launch), 0);
    return text + wrapped(totalsText(*point.profile), 0) +
           wrapped(joined(point.profile->remarks, " "), 0);
}

} // namespace kwb
