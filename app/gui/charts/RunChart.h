#pragma once

#include "gui/charts/SeriesStyle.h"
#include "gui/charts/ThemedPlot.h"
#include "gui/window/RunList.h"

#include <map>

namespace kwb {

/// The base of the charts of the shown run. It lets the user hover over points (the measurements at
/// each size n) and select them, and draws the runs that are compared with the shown run.
class RunChart : public ThemedPlot
{
public:
    RunChart(const QString &name, const QString &accessibleName, RunList &runList);

    void setLogarithmic(bool logarithmic);

protected:
    /// A curve with more points than this has a marker on only some of them.
    static constexpr int maxPointsWithMarkers = 60;

    /// A point of the run that can be selected, and its position in plot coordinates.
    struct Mark {
        PointRef ref;
        QPointF at;
        /// For a failure in the strip above the axes, its row there. Only `at.x()` then counts.
        std::optional<int> offScaleRow;
    };
    /// Gives a timed point's position in plot coordinates, or nothing if the chart omits the point.
    using PositionFunction = std::function<std::optional<QPointF>(const Series &, const Point &)>;

    /// Adds the curves and bars for `run`. Returns a message to show if there is nothing to draw.
    virtual QString drawRun(const Run &run) = 0;
    /// Whether the selected point decides what is drawn, and not only where its outline goes.
    virtual bool followsSelection() const { return false; }
    /// The outline that shows which point is selected, in pixels. By default it is a ring.
    virtual QPainterPath outlineOf(const Mark &mark) const;
    /// The outline of a rectangle that is given in plot coordinates.
    QPainterPath boxAround(const QPointF &centre, const QSizeF &size) const;

    const RunList &runList() const { return m_runList; }
    bool isLogarithmic() const { return m_logarithmic; }
    /// No axis shows a value that is not finite, and a logarithmic axis only shows positive values.
    bool canShow(const QPointF &at) const;
    const std::vector<Mark> &marks() const { return m_marks; }
    void addMark(PointRef ref, const QPointF &at);
    /// The point's position in plot coordinates. Empty if the point failed or has no time, or if
    /// the axes cannot show it.
    std::optional<QPointF> drawablePosition(const PositionFunction &positionOf,
                                            const Series &series, const Point &point) const;
    /// An axis range that holds all `values`, with the fraction `roomAbove` free at its upper end.
    QCPRange rangeAround(const QList<double> &values, double roomAbove) const;

    /// The style of a series (one device's points) of the shown run. If there are more series than
    /// styles, the slowest have none, and are drawn together in grey.
    std::optional<SeriesStyle> styleOf(int series) const;
    /// Whether the user has hidden the series in the legend.
    bool isHiddenSeries(int series) const;
    /// Draws the curve of a series of the shown run. Returns null if the series has no style.
    QCPGraph *addCurve(int series, const QList<QPointF> &points);
    /// Draws the baseline and the overlaid runs.
    void addComparedRuns(const PositionFunction &positionOf);
    /// Puts the failed points of a series for which `isOffScale` holds in the strip above the axes,
    /// in a lane for each kind of failure.
    void addFailures(int series, const std::function<bool(const Point &)> &isOffScale);

    QString title() const override;
    QString hoverText(const QPointF &position) const override;
    void keyPressEvent(QKeyEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
    void showEvent(QShowEvent *event) override;

    // The coordinates that the axes must include. They are cleared before each drawing.
    QList<double> m_xValues;
    QList<double> m_yValues;

private:
    QString populate() final;
    /// Draws again, if the chart is visible. During a run, or with many points, that waits a
    /// moment, so that this chart and the other panels do not block the event loop in one go.
    void scheduleRefresh();
    void showSelection();
    void assignStyles(const Run &run);
    QString nameOfSeries(int series) const;
    QCPGraph *addStyledCurve(const QList<QPointF> &points, const SeriesStyle &style,
                             const QString &name);
    void addUnstyledCurve(QList<QPointF> points);
    void drawUnstyledCurves();
    QPointF pixelOf(const Mark &mark) const;
    const Mark *selectedMark() const;
    std::optional<PointRef> pointAt(const QPointF &position) const;
    const Mark *neighbour(const Mark &from, int key) const;
    QString descriptionOf(PointRef ref) const;

    RunList &m_runList;
    bool m_logarithmic = true;
    std::vector<Mark> m_marks;
    std::map<int, int> m_styleOfSeries;
    /// The curves without a style, one after another, with a NaN after each.
    QList<QPointF> m_unstyledPoints;
    QTimer m_refreshTimer;
};

} // namespace kwb
