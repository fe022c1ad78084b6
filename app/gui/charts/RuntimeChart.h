#pragma once

#include "gui/charts/RunChart.h"

namespace kwb {

/// A chart of kernel time against the size n. It also shows failures, the watchdog's limit (the
/// longest time that a launch may take), and a forecast of the n at which that limit is reached.
class RuntimeChart : public RunChart
{
public:
    explicit RuntimeChart(RunList &runList);

protected:
    QString drawRun(const Run &run) override;
    void fitAxes() override;

private:
    /// Adds the points with a time but a bad output to `badOutputs`.
    void drawSeries(int index, std::map<Status, QList<QPointF>> &badOutputs);
    void drawErrorBars(const Series &series, QCPGraph *curve);
    void drawForecasts(const Run &run);
    /// Shades the range of n in which failures begin.
    void drawLimit(int index);

    QList<QPointF> m_crossings; ///< where each forecast reaches the watchdog's limit
};

} // namespace kwb
