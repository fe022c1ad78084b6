#include "gui/charts/Charts.h"

#include "control/results/JsonReader.h"
#include "gui/charts/HeatMap.h"
#include "gui/charts/RateChart.h"
#include "gui/charts/RuntimeChart.h"
#include "gui/charts/SplitChart.h"
#include "gui/charts/StepChart.h"

namespace kwb {

RunChart *makeChart(ChartKind kind, RunList &runList)
{
    switch (kind) {
    case ChartKind::Time:
        return new RuntimeChart(runList);
    case ChartKind::Split:
        return new SplitChart(runList);
    case ChartKind::HeatMap:
        return new HeatMap(runList);
    case ChartKind::Steps:
        return new StepChart(runList);
    default:
        return new RateChart(runList, kind);
    }
}

void plotRun(const std::filesystem::path &run, const std::optional<std::filesystem::path> &baseline,
             ChartKind kind, const std::filesystem::path &file)
{
    RunList runList;
    if (baseline)
        runList.setBaseline(runList.addRun(readRun(*baseline)));
    runList.showRun(runList.addRun(readRun(run)));
    const std::unique_ptr<RunChart> chart(makeChart(kind, runList));
    chart->save(file);
}

} // namespace kwb
