#pragma once

#include "control/results/ChartKind.h"
#include "gui/charts/RunChart.h"

namespace kwb {

/// A chart of a quantity that is derived from the times: throughput or speed-up against n, or the
/// roofline.
class RateChart : public RunChart
{
public:
    RateChart(RunList &runList, ChartKind kind);

protected:
    QString drawRun(const Run &run) override;
    void fitAxes() override;

private:
    void drawCurves(const Run &run, const PositionFunction &positionOf);
    void drawThroughput(const Run &run);
    QString drawSpeedUp(const Run &run);
    QString drawRoofline(const Run &run);
    void drawRoof(double bandwidth, double flops, const QPen &pen, const std::string &name);

    ChartKind m_kind;
};

} // namespace kwb
