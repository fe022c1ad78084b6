#pragma once

#include "gui/charts/RunChart.h"

namespace kwb {

/// Shows how the outputs of one point developed over its time steps: each buffer's minimum and
/// maximum on the left axis, and its count of non-finite values on the right axis.
class StepChart : public RunChart
{
public:
    explicit StepChart(RunList &runList);

protected:
    QString drawRun(const Run &run) override;
    void fitAxes() override;
    bool followsSelection() const override { return true; }
    QPainterPath outlineOf(const Mark & /*mark*/) const override { return {}; }
    QString hoverText(const QPointF &position) const override;

private:
    /// The selected point. Without a selection, the first that went bad, or else the last.
    std::optional<PointRef> shownPoint(const Run &run) const;
    void chooseScale();
    /// A value's coordinate on the left axis.
    double heightOf(double value) const;
    void drawBuffer(int index);
    void markStep(std::int64_t step, const QString &label);

    StepHistory m_history;
    /// If set, the left axis is logarithmic in both directions, and linear within this distance of
    /// zero. Values that blow up have both signs, so an ordinary logarithmic axis would not do.
    std::optional<double> m_linearRange;
    QCPRange m_heights;
};

} // namespace kwb
