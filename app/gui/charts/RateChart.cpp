#include "gui/charts/RateChart.h"

#include "control/results/Rates.h"
#include "control/results/RunComparison.h"
#include "control/results/Summary.h"
#include "gui/window/Theme.h"

namespace kwb {
namespace {

QString plainLabel(double value)
{
    return value >= 1e4 ? ThemedPlot::countLabel(value) : QString::number(value, 'g', 4);
}

/// The index of the first series (curve) that was measured on `device`.
int firstSeriesOf(const Device &device, const Run &run)
{
    const auto found = std::ranges::find(run.series, device, &Series::device);
    return static_cast<int>(found - run.series.begin());
}

bool anyPoint(const Run &run, const std::function<bool(const Point &)> &holds)
{
    return std::ranges::any_of(run.series, [&](const Series &series) {
        return std::ranges::any_of(series.points, holds);
    });
}

/// Whether the run knows how much work the kernels do. `amount` chooses the measure: bytes moved or
/// operations performed.
bool statesWork(const Run &run, std::optional<std::int64_t> WorkAmount::*amount)
{
    return anyPoint(run, [&](const Point &point) { return (point.work.*amount).has_value(); });
}

QString whyNoRoofline(const Run &run, bool isRunning)
{
    if (run.setup.kind != StudyKind::Profile)
        return "A roofline needs the scenario's bytes and operations. A profile counts them for "
               "any "
               "kernel.";
    if (!anyPoint(run, [](const Point &point) { return point.profile.has_value(); }))
        return isRunning ? "Counting…" : "The profile has no counts.";
    return statesWork(run, &WorkAmount::bytes)
               ? "The kernel does no arithmetic, so its ceiling is the bandwidth. The throughput "
                 "chart shows that."
               : "The kernel uses no global memory, so its ceiling is the arithmetic. The "
                 "throughput "
                 "chart shows that.";
}

const char *rateChartTitle(ChartKind kind)
{
    if (kind == ChartKind::Roofline)
        return "Roofline";
    return kind == ChartKind::SpeedUp ? "Speed-up against size" : "Throughput against size";
}

} // namespace

RateChart::RateChart(RunList &runList, ChartKind kind)
    : RunChart(qt(nameOf(kind)) + "Chart", rateChartTitle(kind), runList), m_kind(kind)
{
    xAxis->setLabel(kind == ChartKind::Roofline ? "operations per byte" : "size n");
}

QString RateChart::drawRun(const Run &run)
{
    setScale(xAxis, isLogarithmic(), m_kind == ChartKind::Roofline ? plainLabel : countLabel);
    if (m_kind == ChartKind::SpeedUp)
        return drawSpeedUp(run);
    setScale(yAxis, isLogarithmic(), plainLabel);
    if (m_kind == ChartKind::Roofline)
        return drawRoofline(run);
    drawThroughput(run);
    return {};
}

void RateChart::drawCurves(const Run &run, const PositionFunction &positionOf)
{
    for (PointRef ref; ref.series < std::ssize(run.series); ++ref.series) {
        const Series &series = run.series[ref.series];
        QList<QPointF> points;
        for (ref.index = 0; ref.index < std::ssize(series.points); ++ref.index) {
            if (const auto at = drawablePosition(positionOf, series, series.points[ref.index])) {
                addMark(ref, *at);
                points.append(*at);
            }
        }
        if (m_kind != ChartKind::Roofline)
            addFailures(ref.series, [](const Point &) { return true; });
        addCurve(ref.series, points);
    }
}

void RateChart::drawThroughput(const Run &run)
{
    const bool bytes = statesWork(run, &WorkAmount::bytes);
    const bool hasWork = bytes || statesWork(run, &WorkAmount::operations);
    const QString unit = !hasWork ? "n per second" : (bytes ? "GB/s" : "GFLOP/s");
    yAxis->setLabel(unit + (run.setup.options.coldCache ? ", cold cache" : ", warm cache"));
    const auto positionOf = [=](const Series &series,
                                const Point &point) -> std::optional<QPointF> {
        const auto n = static_cast<double>(point.n);
        const Rates rates = Rates::of(point, series.peaks);
        std::optional<double> rate = bytes ? rates.gigabytesPerSecond : rates.gigaflops;
        if (!hasWork && point.timing->kernel.count() > 0)
            rate = 1000 * n / point.timing->kernel.count();
        return rate ? std::optional(QPointF(n, *rate)) : std::nullopt;
    };
    drawCurves(run, positionOf);
    addComparedRuns(positionOf);
    for (const Device &device : run.setup.devices) {
        const int index = firstSeriesOf(device, run);
        const QColor color = styleOf(index) ? styleOf(index)->pen.color() : mutedColor(palette());
        const Peaks &peaks = run.series[index].peaks;
        const std::vector<Point> &points = run.series[index].points;
        const auto peakOf = bytes ? Rates::bandwidthPeak : Rates::arithmeticPeak;
        if (const auto peak = peakOf(points.empty() ? Point() : points.back(), peaks);
            peak && hasWork && canShow({1, *peak})) {
            addHorizontalLine(*peak, qt("peak: " + rateText(*peak) + ' ') + unit, color);
            m_yValues << *peak;
        }
    }
}

QString RateChart::drawSpeedUp(const Run &run)
{
    if (!runList().baseline())
        return "Pin another run as the baseline to see the speed-up.";
    setScale(yAxis, false, [](double value) { return QString::number(value, 'g', 4) + "×"; });
    yAxis->setLabel("speed-up over the baseline");
    const std::vector<PointPair> pairs = compareRuns(*runList().baseline(), run);
    if (pairs.empty())
        return qt(comparisonText(pairs));
    std::map<const Point *, double> speedUps;
    QList<QPointF> withinNoise;
    for (const PointPair &pair : pairs) {
        if (!pair.speedUp || !std::isfinite(*pair.speedUp))
            continue;
        speedUps[pair.point] = *pair.speedUp;
        if (pair.change == Change::Same && withinNoise.size() < maxPointsWithMarkers)
            withinNoise.append({static_cast<double>(pair.point->n), *pair.speedUp});
    }
    drawCurves(run, [&](const Series &, const Point &point) {
        return speedUps.contains(&point)
                   ? std::optional(QPointF(static_cast<double>(point.n), speedUps[&point]))
                   : std::nullopt;
    });
    const QColor muted = mutedColor(palette());
    if (!withinNoise.isEmpty())
        listInLegend(addPoints(withinNoise,
                               {QCPScatterStyle::ssCircle, QPen(muted, 1.5), palette().base(), 9}),
                     "the same, within the noise");
    addHorizontalLine(1, runTitle(runList(), runList().baselineIndex()), muted);
    m_yValues << 1;
    return {};
}

QString RateChart::drawRoofline(const Run &run)
{
    // A kernel without floating-point operations is placed by its integer operations.
    const bool inIntegers =
        !statesWork(run, &WorkAmount::operations) && anyPoint(run, [](const Point &point) {
            return point.profile && point.profile->integerOperations > 0;
        });
    if (!statesWork(run, &WorkAmount::bytes) ||
        !(inIntegers || statesWork(run, &WorkAmount::operations)))
        return whyNoRoofline(run, runList().isRunning());
    yAxis->setLabel(QString(inIntegers ? "billion integer operations per second" : "GFLOP/s") +
                    (run.setup.options.coldCache ? ", cold cache" : ", warm cache"));
    const auto positionOf = [=](const Series &series,
                                const Point &point) -> std::optional<QPointF> {
        const Rates rates = Rates::of(point, series.peaks);
        const std::optional<std::int64_t> operations =
            inIntegers && point.profile ? point.profile->integerOperations : point.work.operations;
        if (!operations || !(rates.gigabytesPerSecond > 0) || (inIntegers && point.work.operations))
            return std::nullopt;
        const double perByte =
            static_cast<double>(*operations) / static_cast<double>(*point.work.bytes);
        return QPointF(perByte, perByte * *rates.gigabytesPerSecond);
    };
    drawCurves(run, positionOf);
    addComparedRuns(positionOf);
    const bool usesDouble =
        anyPoint(run, [](const Point &point) { return point.work.doubleOperations > 0; });
    for (const Device &device : run.setup.devices) {
        const int index = firstSeriesOf(device, run);
        const Series &series = run.series[index];
        const auto bandwidth = Rates::bandwidthPeak(
            series.points.empty() ? Point() : series.points.back(), series.peaks);
        const auto flops = series.peaks.gigaflops;
        const auto doubleFlops = series.peaks.doubleGigaflops;
        if (!bandwidth || !flops)
            return "The device's ceilings are not known. Repeat this run to measure them.";
        const QColor color = styleOf(index) ? styleOf(index)->pen.color() : mutedColor(palette());
        drawRoof(*bandwidth, *flops, QPen(color, 1.2),
                 "roof: " + rateText(*bandwidth) + " GB/s, " + rateText(*flops) + " GFLOP/s");
        if (usesDouble && doubleFlops)
            drawRoof(*bandwidth, *doubleFlops, QPen(color, 1.2, Qt::DashDotLine),
                     "in double precision: " + rateText(*doubleFlops) + " GFLOP/s");
    }
    return {};
}

void RateChart::drawRoof(double bandwidth, double flops, const QPen &pen, const std::string &name)
{
    // The roofline's slope and its flat top each extend from their corner by this factor in x.
    constexpr double length = 1e7;
    const QPointF ridge(flops / bandwidth, flops);
    if (!canShow(ridge))
        return;
    listInLegend(addPoints({ridge / length, ridge, {ridge.x() * length, ridge.y()}}, {}, pen),
                 qt(name));
    m_xValues << ridge.x() << 3 * ridge.x();
    m_yValues << ridge.y();
}

void RateChart::fitAxes()
{
    xAxis->setRange(rangeAround(m_xValues, 0.05));
    yAxis->setRange(m_kind == ChartKind::SpeedUp ? QCPRange(0, 1.15 * std::ranges::max(m_yValues))
                                                 : rangeAround(m_yValues, 0.12));
}

} // namespace kwb
