#pragma once

#include "gui/Workspace.h"
#include "gui/results/ThemedPlot.h"

namespace kwb {

/// Runtime against n for the shown run, with the watchdog, the forecast and the failures.
class RuntimeChart : public ThemedPlot
{
public:
    explicit RuntimeChart(Workspace &workspace);

    void setLogarithmic(bool logarithmic);

protected:
    QString populate() override;
    void fitAxes() override;
    QString hoverText(const QPointF &position) const override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    struct Mark {
        PointRef ref;
        QPointF at;
    };

    QCPGraph *addMarks(const QList<QPointF> &points, const QCPScatterStyle &style);
    void drawSeries(int index, double untimedLevel, QList<QPointF> &wrong, QList<QPointF> &untimed);
    void drawForecast(int index);
    void drawLimit(int index);
    double untimedLevel() const;
    std::optional<PointRef> pointAt(const QPointF &position) const;

    Workspace &m_workspace;
    bool m_logarithmic = true;
    std::vector<Mark> m_marks;
    QList<QPointF> m_crossings;
};

} // namespace kwb
