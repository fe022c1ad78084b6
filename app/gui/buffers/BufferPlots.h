#pragma once

#include "gui/buffers/ViewNavigator.h"
#include "gui/charts/ThemedPlot.h"

namespace kwb {

/// A chart of a buffer. The buffer's zoom sets the x axis, and the y axis fits what is in view.
class BufferPlot : public ThemedPlot, public NavigableView
{
public:
    QPointF shareAt(const QPointF &position) const override;

protected:
    static constexpr int maxLanes = 6;

    BufferPlot(ShownBuffer &buffer, ViewKind kind, const QString &name,
               const QString &accessibleName);

    /// The x axis without any zoom.
    virtual ValueRange whole() const = 0;
    /// Asks for what is in view, and draws it when it has arrived.
    virtual void request() = 0;
    virtual void forget() = 0;

    ValueRange inView() const;
    /// Why nothing can be drawn, or an empty text.
    QString whyEmpty() const;
    QString hoverText(const QPointF & /*position*/) const override { return {}; }
    void showEvent(QShowEvent *event) override;

    ShownBuffer &m_buffer;

private:
    void follow();

    ViewKind m_kind;
};

/// Plots values against their index. Where many elements share a place, their extremes are drawn.
/// Flaws stand in lanes above the axes.
class CurvePlot : public BufferPlot
{
public:
    CurvePlot(ShownBuffer &buffer, const QString &name, const QString &accessibleName);

    void pointAt(const QPointF &position) override;
    void clickAt(const QPointF &position) override;
    void moveSelection(const QPoint &direction) override;

protected:
    ValueRange whole() const override;
    void request() override;
    void forget() override { m_query = m_wanted = {}; }
    QString populate() override;
    void fitAxes() override;

private:
    double keyOf(int column) const;
    std::int64_t indexAt(const QPointF &position) const;
    void drawLane(std::size_t position);
    void drawFlaws();

    CurveQuery m_wanted;
    CurveQuery m_query; ///< the one that `m_answer` answers; has no columns if there is none
    CurveAnswer m_answer;
};

/// Shows how many finite values lie in each part of the range that is in view.
class HistogramPlot : public BufferPlot
{
public:
    HistogramPlot(ShownBuffer &buffer, const QString &name, const QString &accessibleName);

    void pointAt(const QPointF &position) override;
    void clickAt(const QPointF &position) override;
    void moveSelection(const QPoint &direction) override;

protected:
    ValueRange whole() const override;
    void request() override;
    void forget() override { m_query = m_wanted = {}; }
    QString populate() override;
    void fitAxes() override;

private:
    bool holdsIntegers() const;
    double edgeOf(double bin) const { return m_query.range.at(bin / m_query.bins); }
    void chooseBin(int bin);

    HistogramQuery m_wanted;
    HistogramQuery m_query; ///< the one that `m_answer` answers; has no bins if there is none
    HistogramAnswer m_answer;
    int m_chosenBin = -1;
};

} // namespace kwb
