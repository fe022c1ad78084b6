#pragma once

#include "common/model/InputError.h"
#include "common/model/Text.h"
#include "control/results/Run.h"

#include <filesystem>

namespace kwb {

/// The charts that can be drawn of a run. Split shows how the time divides among the kernels,
/// transfers, checking and building. Steps shows how the buffers develop over the time steps.
enum class ChartKind { Time, Throughput, SpeedUp, Split, Roofline, HeatMap, Steps };
template <>
inline constexpr std::array enumNames<ChartKind> = {"time",     "throughput", "speed-up", "split",
                                                    "roofline", "heat-map",   "steps"};

/// The chart to draw unless the user asks for another. A single point makes no curve of time
/// against n, but its time steps do.
inline ChartKind usualChartOf(const Run &run)
{
    if (run.setup.kind == StudyKind::Profile)
        return ChartKind::Roofline;
    const bool isOnePoint =
        run.setup.range.values.size() == 1 || run.setup.kind == StudyKind::Diagnose;
    return isOnePoint && run.series.size() == 1 && !run.series[0].points.empty() &&
                   run.series[0].points[0].steps
               ? ChartKind::Steps
               : ChartKind::Time;
}

/// True for a .pdf file and false for a .png file. Throws InputError for any other extension.
inline bool isPdfChart(const std::filesystem::path &file)
{
    const std::string extension = lowered(file.extension().string());
    if (extension != ".png" && extension != ".pdf")
        throw InputError("a chart is saved as .png or .pdf, which {} is not", file.string());
    return extension == ".pdf";
}

} // namespace kwb
