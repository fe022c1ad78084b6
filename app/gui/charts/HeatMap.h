#pragma once

#include "gui/charts/RunChart.h"

namespace kwb {

/// A heat map of a tuning run (a run that tries several values of its parameters) on the selected
/// device. Cells are coloured by their time relative to the best time. With one parameter, the
/// columns are the sizes n. With several, the columns are the values of the first parameter, the
/// rows are the other parameters, and only the selected n is shown.
class HeatMap : public RunChart
{
public:
    explicit HeatMap(RunList &runList);

protected:
    QString drawRun(const Run &run) override;
    void fitAxes() override;
    bool followsSelection() const override { return true; }
    QPainterPath outlineOf(const Mark &mark) const override;

private:
    void placeCells(const Run &run);
    void paintCells();

    QStringList m_columnLabels;
    QStringList m_rowLabels;
};

} // namespace kwb
