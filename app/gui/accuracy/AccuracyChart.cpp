#include "gui/accuracy/AccuracyChart.h"

#include "control/accuracy/AccuracyReport.h"
#include "gui/charts/SeriesStyle.h"
#include "gui/window/Theme.h"

namespace kwb {
namespace {

/// If an error exceeds largestLinearError, the y axis is logarithmic and starts at logFloor.
constexpr double largestLinearError = 30;
constexpr double logFloor = 0.1;
/// An axis cannot reach much further than this.
constexpr double largestDrawnError = 1e200;

constexpr const char *wrongLane = "wrong NaN, ∞ or 0";
constexpr const char *hugeLane = "beyond the axis";

} // namespace

AccuracyChart::AccuracyChart() : ThemedPlot("accuracyChart", "Worst error against x")
{
    xAxis->setLabel("x");
    yAxis->setLabel("worst error in ULP");
    refresh();
}

void AccuracyChart::setResults(std::vector<Accuracy> results)
{
    m_measuring = false;
    m_results = std::move(results);
    std::erase_if(m_results,
                  [](const Accuracy &each) { return !each.isComplete || each.curve.empty(); });
    m_largestUlp = 0.5;
    double smallestX = HUGE_VAL;
    const auto include = [&](const Case &each) {
        if (each.arguments[0] != 0)
            smallestX = std::fmin(smallestX, std::abs(each.arguments[0]));
    };
    for (const Accuracy &accuracy : m_results) {
        const Subject &subject = accuracy.subject;
        m_hasLinearX =
            subject.from * subject.to > 0 && std::abs(std::log10(subject.to / subject.from)) < 2;
        m_largestUlp = std::max(m_largestUlp, subject.bound ? subject.bound->ulp : 0);
        for (const auto &[part, worstCase] : accuracy.curve) {
            if (*worstCase.ulp <= largestDrawnError)
                m_largestUlp = std::max(m_largestUlp, *worstCase.ulp);
            include(worstCase);
        }
        std::ranges::for_each(accuracy.wrongExamples, include);
    }
    m_smallestExponent = std::isinf(smallestX) ? 0 : std::floor(std::log10(smallestX) / 10) * 10;
    setScale(xAxis, false,
             [this](double coordinate) { return QString::number(valueAt(coordinate), 'g', 3); });
    setScale(yAxis, m_largestUlp > largestLinearError,
             [](double ulp) { return QString::number(ulp, 'g', 4); });
    xAxis->ticker()->setTickCount(9);
    resetZoom();
}

void AccuracyChart::showMeasuring()
{
    m_measuring = true;
    refresh();
}

double AccuracyChart::coordinateOf(double x) const
{
    return m_hasLinearX || x == 0 ? x
                                  : std::copysign(std::log10(std::abs(x)) - m_smallestExponent, x);
}

double AccuracyChart::valueAt(double coordinate) const
{
    return m_hasLinearX || std::abs(coordinate) < 1e-9
               ? coordinate
               : std::copysign(std::pow(10, std::abs(coordinate) + m_smallestExponent), coordinate);
}

QString AccuracyChart::populate()
{
    if (m_measuring)
        return "Measuring… Setting Samples, such as to 2^24, is quicker than trying every float.";
    for (int index = 0; index < std::ssize(m_results); ++index)
        drawResult(index);
    return m_results.empty()
               ? "Choose a function, or “an expression” of your own, and press Measure."
               : "";
}

void AccuracyChart::drawResult(int index)
{
    const Accuracy &accuracy = m_results[index];
    const SeriesStyle style = SeriesStyle::of(index, palette());
    const QColor color = style.pen.color();
    const auto positionOf = [this](const Case &each) {
        const double lowest = m_largestUlp > largestLinearError ? logFloor : 0;
        return QPointF(coordinateOf(each.arguments[0]),
                       *each.ulp <= largestDrawnError ? std::max(*each.ulp, lowest) : qQNaN());
    };
    QList<QPointF> points;
    QList<double> huge;
    for (const auto &[part, worstCase] : accuracy.curve) {
        points << positionOf(worstCase);
        if (std::isnan(points.last().y()))
            huge << points.last().x();
    }
    // A few markers tell the devices' curves apart.
    QCPGraph *curve =
        addPoints(points, m_results.size() > 1 ? style.marker : QCPScatterStyle(), QPen(color, 0));
    curve->setScatterSkip(static_cast<int>(points.size()) / 12);
    listInLegend(curve, qt(accuracy.subject.name + " on " + accuracy.device.name + " (" +
                           accuracy.device.id() + ")"));
    if (!curve->visible())
        return;

    addPoints({positionOf(*accuracy.worst)},
              {QCPScatterStyle::ssCircle, QPen(color, 1.5), Qt::NoBrush, 14});
    QList<double> wrong;
    for (const Case &example : accuracy.wrongExamples) {
        if (std::isfinite(example.arguments[0]))
            wrong << coordinateOf(example.arguments[0]);
    }
    if (!wrong.isEmpty())
        offScale().add(wrongLane, wrong, style.marker);
    if (!huge.isEmpty())
        offScale().add(hugeLane, huge, style.marker);
    const auto &bound = accuracy.subject.bound;
    if (bound && bound->absolute == 0 && bound->ulpPerX == 0)
        addHorizontalLine(
            bound->ulp, qt(titleOf(accuracy.device.api)) + "'s bound: " + qt(bound->text()), color);
}

QString AccuracyChart::title() const
{
    return qt("Accuracy of " + m_results.at(0).subject.name).simplified();
}

void AccuracyChart::fitAxes()
{
    xAxis->rescale();
    QCPRange range = xAxis->range();
    for (const double key : offScale().keysIn(wrongLane) + offScale().keysIn(hugeLane))
        range.expand(key);
    xAxis->setRange(range);
    xAxis->scaleRange(1.03);
    yAxis->setRange(m_largestUlp > largestLinearError
                        ? QCPRange(logFloor, m_largestUlp * std::pow(m_largestUlp, 0.12))
                        : QCPRange(0, 1.15 * m_largestUlp));
}

QString AccuracyChart::hoverText(const QPointF &position) const
{
    QStringList lines;
    for (const Accuracy &accuracy : m_results) {
        const Case &nearest = std::ranges::min_element(accuracy.curve, {}, [&](const auto &part) {
                                  return std::abs(coordinateOf(part.second.arguments[0]) -
                                                  xAxis->pixelToCoord(position.x()));
                              })->second;
        lines << QString("<b>%1 ULP</b> %2")
                     .arg(QString::number(*nearest.ulp, 'g', 3), html(caseText(accuracy, nearest)));
    }
    return "<p style='white-space:pre'>" + lines.join("<br>");
}

} // namespace kwb
