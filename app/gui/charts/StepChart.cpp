#include "gui/charts/StepChart.h"

#include "common/model/Text.h"
#include "gui/window/Theme.h"

namespace kwb {
namespace {

QString valueLabel(double value)
{
    return QString::number(value, 'g', 6);
}

double magnitudeOf(const StepSample &sample)
{
    return std::max(std::abs(sample.min.value_or(0)), std::abs(sample.max.value_or(0)));
}

std::optional<std::int64_t> firstBadStepOf(const Point &point)
{
    const auto found =
        std::ranges::find(point.findings, nameOf(Status::NonFiniteOutput), &Finding::kind);
    return found != point.findings.end() ? found->step : std::nullopt;
}

} // namespace

StepChart::StepChart(RunList &runList) : RunChart("stepChart", "Outputs by time step", runList)
{
    setScale(xAxis, false, countLabel);
    setScale(yAxis2, false, countLabel);
    yAxis->setLabel("minimum and maximum");
    yAxis2->setLabel("count of non-finite values");
}

std::optional<PointRef> StepChart::shownPoint(const Run &run) const
{
    if (runList().selection())
        return runList().selection();
    std::optional<PointRef> last;
    for (int series = 0; series < std::ssize(run.series); ++series) {
        const std::vector<Point> &points = run.series[series].points;
        for (int index = 0; index < std::ssize(points); ++index) {
            if (points[index].steps && firstBadStepOf(points[index]))
                return PointRef{series, index};
            if (points[index].steps)
                last = {series, index};
        }
    }
    return last;
}

QString StepChart::drawRun(const Run &run)
{
    yAxis2->setVisible(false);
    const std::optional<PointRef> ref = shownPoint(run);
    if (run.setup.scenario.steps.text.empty() && !(ref && runList().point(*ref).steps))
        return "This run has no time steps.\nSet them on the Arguments page.";
    if (!ref)
        return {};
    const Point &point = runList().point(*ref);
    m_history = point.steps.value_or(StepHistory());
    std::erase_if(m_history.buffers,
                  [](const BufferHistory &each) { return each.samples.empty(); });
    if (m_history.buffers.empty())
        return point.steps ? "No output has values that can be followed."
                           : "This point did not run through several steps.";
    m_history.stepsPerSample = std::clamp<std::int64_t>(m_history.stepsPerSample, 1, INT32_MAX);

    xAxis->setLabel(qt("step, at n = " + digitGrouped(point.n)));
    chooseScale();
    for (int index = 0; index < std::ssize(m_history.buffers); ++index)
        drawBuffer(index);
    if (const auto step = firstBadStepOf(point))
        markStep(*step, qt("first bad step: " + digitGrouped(*step)));
    addMark(*ref, {});
    return {};
}

double StepChart::heightOf(double value) const
{
    if (!m_linearRange)
        return value;
    const double size = std::abs(value);
    return std::copysign(size <= *m_linearRange ? size / *m_linearRange
                                                : 1 + std::log10(size) - std::log10(*m_linearRange),
                         value);
}

void StepChart::chooseScale()
{
    constexpr double wideRatio = 1000;
    constexpr double largestOnLinearAxis = 1e100;
    double smallest = INFINITY;
    double largest = 0;
    StepSample all{INFINITY, -INFINITY};
    for (const BufferHistory &buffer : m_history.buffers) {
        for (const StepSample &sample : buffer.samples) {
            smallest = magnitudeOf(sample) > 0 ? std::min(smallest, magnitudeOf(sample)) : smallest;
            largest = std::max(largest, magnitudeOf(sample));
            all = {std::min(*all.min, sample.min.value_or(INFINITY)),
                   std::max(*all.max, sample.max.value_or(-INFINITY))};
        }
    }
    m_linearRange.reset();
    if ((isLogarithmic() && largest > wideRatio * smallest) || largest > largestOnLinearAxis)
        m_linearRange = std::pow(10, std::max(-300.0, std::floor(std::log10(smallest))));
    m_heights = all.min <= all.max ? QCPRange(heightOf(*all.min), heightOf(*all.max)) : QCPRange();
    setScale(yAxis, false, [unit = m_linearRange](double height) -> QString {
        if (!unit || std::abs(height) <= 1)
            return valueLabel(height * unit.value_or(1));
        const double value = std::pow(10, std::abs(height) - 1 + std::log10(*unit));
        return std::isfinite(value) ? QString::number(std::copysign(value, height), 'g', 3) : "";
    });
}

void StepChart::drawBuffer(int index)
{
    const BufferHistory &buffer = m_history.buffers[index];
    QList<QPointF> lows;
    QList<QPointF> highs;
    QList<QPointF> counts;
    QList<double> badSteps;
    for (const StepSample &sample : buffer.samples) {
        const auto step = static_cast<double>(counts.size() * m_history.stepsPerSample);
        lows << QPointF(step, sample.min ? heightOf(*sample.min) : NAN);
        highs << QPointF(step, sample.max ? heightOf(*sample.max) : NAN);
        counts << QPointF(step, static_cast<double>(sample.nonFinite));
        if (sample.nonFinite > 0)
            badSteps << step;
    }
    const QColor color = seriesColor(index, palette());
    const QPen pen = SeriesStyle::of(index, palette()).pen;
    QCPGraph *high = addPoints(highs, {}, pen);
    listInLegend(high, qt(buffer.name + ": min and max"));
    addPoints(lows, {}, pen)->setVisible(high->visible());
    if (badSteps.isEmpty())
        return;
    offScale().add("not finite", badSteps, {QCPScatterStyle::ssCross, color, 6});
    QCPGraph *count = addPoints(counts, {}, QPen(color, 1.5, Qt::DotLine));
    count->setValueAxis(yAxis2);
    count->setLineStyle(QCPGraph::lsStepLeft);
    listInLegend(count, qt(buffer.name + ": non-finite, counted on the right axis"));
    yAxis2->setVisible(true);
}

void StepChart::markStep(std::int64_t step, const QString &label)
{
    const QColor color = severityColor(Severity::Error, palette());
    auto *line = new QCPItemLine(this);
    line->setPen(QPen(color, 1.2, Qt::DashLine));
    addLabel(label, {static_cast<double>(step), qQNaN()}, color);
    for (const auto &[position, y] : {std::pair(line->start, 0.0), std::pair(line->end, 1.0)}) {
        position->setTypeY(QCPItemPosition::ptAxisRectRatio);
        position->setCoords(static_cast<double>(step), y);
    }
}

void StepChart::fitAxes()
{
    const auto last = static_cast<double>(std::max<std::int64_t>(m_history.count - 1, 1));
    xAxis->setRange(-0.02 * last, 1.02 * last);
    const double span = std::max(m_heights.size(), 1e-5 * std::abs(m_heights.upper));
    const double margin = span > 0 ? span / 8 : 1;
    yAxis->setRange(m_heights.lower - margin, m_heights.upper + margin);
    std::int64_t most = 1;
    for (const BufferHistory &buffer : m_history.buffers)
        most =
            std::max(most, std::ranges::max(buffer.samples, {}, &StepSample::nonFinite).nonFinite);
    yAxis2->setRange(-0.02 * static_cast<double>(most), 1.15 * static_cast<double>(most));
}

QString StepChart::hoverText(const QPointF &position) const
{
    const double step = std::round(xAxis->pixelToCoord(position.x()));
    if (!axisRect()->rect().contains(position.toPoint()) || step < 0 ||
        step >= static_cast<double>(m_history.count))
        return {};
    const std::int64_t index = static_cast<std::int64_t>(step) / m_history.stepsPerSample;
    const std::int64_t first = index * m_history.stepsPerSample;
    const std::int64_t last = std::min(first + m_history.stepsPerSample, m_history.count) - 1;
    QString text =
        "<p style='white-space:pre'><b>" +
        qt(first == last ? "Step " + digitGrouped(first)
                         : "Steps " + digitGrouped(first) + " to " + digitGrouped(last)) +
        "</b>";
    for (const BufferHistory &buffer : m_history.buffers) {
        if (index >= std::ssize(buffer.samples))
            continue;
        const StepSample &sample = buffer.samples[index];
        text +=
            "<br>" + html(buffer.name) + ": " +
            (sample.min && sample.max ? valueLabel(*sample.min) + " to " + valueLabel(*sample.max)
                                      : QString("no finite value"));
        if (sample.nonFinite > 0)
            text += qt(", " + digitGrouped(sample.nonFinite) + " not finite");
    }
    return text;
}

} // namespace kwb
