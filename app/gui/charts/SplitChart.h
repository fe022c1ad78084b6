#pragma once

#include "gui/charts/RunChart.h"

namespace kwb {

/// A stacked bar for each size n of the selected series (one device's measurements). A bar shows
/// the shares of time spent in kernels, in transfers, in checking the output and in compiling.
class SplitChart : public RunChart
{
public:
    explicit SplitChart(RunList &runList);

protected:
    QString drawRun(const Run &run) override;
    void fitAxes() override;
    bool followsSelection() const override { return true; }
    QPainterPath outlineOf(const Mark &mark) const override;
};

} // namespace kwb
