#pragma once

#include <qcustomplot.h>

#include <vector>

namespace kwb {

/// Named lanes above a chart's axes, for what has a place on the x axis but no value: a NaN, or a
/// launch that crashed. Nothing in a lane can be read as a number from the y axis.
class OffScaleStrip : public QCPLayerable
{
public:
    explicit OffScaleStrip(QCustomPlot &plot);

    /// Adds a row of markers at the x coordinates `keys` to the lane named `lane`, and returns the
    /// row's number. The rows of one lane are staggered, so that they do not hide each other.
    int add(const QString &lane, const QList<double> &keys, const QCPScatterStyle &marker);
    void clear();

    const QStringList &lanes() const { return m_lanes; }
    /// The x coordinates of all markers in a lane.
    QList<double> keysIn(const QString &lane) const;
    QPointF pixelOf(int row, double key) const;
    bool contains(const QPointF &pixel) const;
    /// The room that the strip needs: to the left of the axes for its names, and above the axes.
    QSize roomNeeded() const;

protected:
    void applyDefaultAntialiasingHint(QCPPainter *painter) const override;
    void draw(QCPPainter *painter) override;

private:
    struct Row {
        qsizetype lane = 0;
        int position = 0; ///< among the rows of its lane
        QList<double> keys;
        QCPScatterStyle marker;
    };

    int heightOf(qsizetype lane) const;
    QRectF rectOf(qsizetype lane) const;

    QStringList m_lanes;
    QList<int> m_rowsPerLane;
    std::vector<Row> m_rows;
};

} // namespace kwb
