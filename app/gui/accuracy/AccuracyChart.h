#pragma once

#include "control/accuracy/Accuracy.h"
#include "gui/charts/ThemedPlot.h"

namespace kwb {

/// A chart of a function's worst error in ULP against its argument x. The x axis is linear for a
/// narrow range, and otherwise logarithmic on both sides of zero.
class AccuracyChart : public ThemedPlot
{
public:
    AccuracyChart();

    void setResults(std::vector<Accuracy> results);
    /// Shows a "Measuring" message until setResults() is called.
    void showMeasuring();

protected:
    QString populate() override;
    void fitAxes() override;
    QString title() const override;
    QString hoverText(const QPointF &position) const override;

private:
    void drawResult(int index);
    /// Converts x to a coordinate on the axis, and back.
    double coordinateOf(double x) const;
    double valueAt(double coordinate) const;

    std::vector<Accuracy> m_results;
    bool m_measuring = false;
    bool m_hasLinearX = false;
    double m_smallestExponent = 0; ///< the log axis puts |x| = 10^this at its centre
    double m_largestUlp = 1;       ///< the largest measured or permitted error, in ULP
};

} // namespace kwb
