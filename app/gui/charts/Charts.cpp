#include "gui/charts/Charts.h"

#include "control/results/JsonReader.h"
#include "gui/Theme.h"
#include "gui/charts/HeatMap.h"
#include "gui/charts/RateChart.h"
#include "gui/charts/RuntimeChart.h"
#include "gui/charts/SplitChart.h"

namespace kwb {

RunChart *makeChart(ChartKind kind, RunShelf &shelf)
{
    switch (kind) {
    case ChartKind::Time:
        return new RuntimeChart(shelf);
    case ChartKind::Split:
        return new SplitChart(shelf);
    case ChartKind::HeatMap:
        return new HeatMap(shelf);
    default:
        return new RateChart(shelf, kind);
    }
}

void plotRun(const std::filesystem::path &run, const std::optional<std::filesystem::path> &baseline,
             ChartKind kind, const std::filesystem::path &file)
{
    RunShelf shelf;
    if (baseline)
        shelf.setBaseline(shelf.shelve(readRun(*baseline)));
    shelf.showRun(shelf.shelve(readRun(run)));
    const std::unique_ptr<RunChart> chart(makeChart(kind, shelf));
    chart->save(file);
}

} // namespace kwb
