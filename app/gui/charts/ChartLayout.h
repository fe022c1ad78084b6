#pragma once

#include <qcustomplot.h>

#include <span>

// Places a chart's legend and labels where they hide no data.

namespace kwb {

/// The full name of a legend entry, which arrangeLegend() may have shortened.
QString fullNameOf(QCPPlottableLegendItem &entry);

/// Lays the legend out in rows along the lower edge of `area`, and returns the height that it
/// takes. Names are shortened if the legend would be too wide, or take over a third of the height.
int arrangeLegend(QCPLegend &legend, const QRect &area);

/// A text that belongs to a place in a chart.
struct ChartLabel {
    QCPItemText *text = nullptr;
    /// In plot coordinates. If x is NaN, the label may stand anywhere along the horizontal line at
    /// y. If y is NaN, it may stand anywhere along the vertical line at x.
    QPointF anchor;
};

/// Moves each label to the place beside its anchor at which it is inside the axes, and clear of
/// the other labels and of the data. A label is hidden if it would run into an earlier one.
void placeLabels(QCustomPlot &plot, std::span<const ChartLabel> labels);

} // namespace kwb
