#include "control/results/LineColumns.h"

#include "common/model/Text.h"

#include <fmt/core.h>

namespace kwb {
namespace {

template <auto Member>
std::optional<double> lineFigure(const LineProfile &line)
{
    const std::optional figure = line.*Member;
    return figure ? std::optional(static_cast<double>(*figure)) : std::nullopt;
}

} // namespace

std::string LineColumn::text(const LineProfile &line) const
{
    const std::optional<double> figure = value(line);
    if (!figure)
        return {};
    return (decimals > 0 ? fmt::format("{:.{}f}", *figure, decimals)
                         : digitGrouped(std::int64_t{std::llrint(*figure)})) +
           unit;
}

const std::vector<LineColumn> &lineColumns()
{
    using L = LineProfile;
    static const std::vector<LineColumn> columns = {
        {"executions", "Executions", "How often the line ran, over all work-items",
         lineFigure<&L::executions>, 0, "", true},
        {"share_pct", "Share", "The line's share of the instructions that warps issue, not of time",
         lineFigure<&L::sharePercent>, 1, "%", true},
        {"active_lanes_pct", "Lanes", "The share of a warp's 32 lanes that are active on the line",
         lineFigure<&L::activeLanesPercent>, 0, "%", true},
        {"coalescing_pct", "Coalesced",
         "The fewest sectors that could hold the global accesses, as a share of those touched",
         lineFigure<&L::coalescingPercent>, 0, "%", true},
        {"bank_conflicts", "Conflicts",
         "The further passes through local memory that conflicts cause",
         lineFigure<&L::bankConflicts>, 0, "", true},
        {"bank_ways", "Ways", "The passes through local memory for each that is needed",
         lineFigure<&L::bankWays>, 1},
        {"sectors", "Sectors", "The sectors of 32 bytes that the warps' global accesses touch",
         lineFigure<&L::sectors>},
        {"local_passes", "Passes", "All passes through the banks of local memory",
         lineFigure<&L::localPasses>},
        {"global_bytes", "Bytes", "The bytes loaded from and stored to global memory and images",
         lineFigure<&L::globalBytes>},
        {"flops", "FLOP", "Floating-point operations; a fused multiply-add counts as two",
         lineFigure<&L::flops>}};
    return columns;
}

} // namespace kwb
