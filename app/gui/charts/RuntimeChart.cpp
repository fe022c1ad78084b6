#include "gui/charts/RuntimeChart.h"

#include "common/model/Tdr.h"
#include "common/model/Text.h"
#include "control/studies/Growth.h"
#include "control/studies/Limit.h"
#include "gui/window/Theme.h"

#include <ranges>

namespace kwb {
namespace {

constexpr const char *forecastName = "forecast";

} // namespace

RuntimeChart::RuntimeChart(RunList &runList)
    : RunChart("runtimeChart", "Kernel time against size", runList)
{
    xAxis->setLabel("size n");
}

QString RuntimeChart::drawRun(const Run &run)
{
    m_crossings.clear();
    setScale(xAxis, isLogarithmic(), countLabel);
    setScale(yAxis, isLogarithmic(), timeLabel);
    yAxis->setLabel(run.setup.options.coldCache ? "kernel time, cold cache" : "kernel time");

    std::map<Status, QList<QPointF>> badOutputs;
    for (int index = 0; index < std::ssize(run.series); ++index)
        drawSeries(index, badOutputs);
    addComparedRuns([](const Series &, const Point &point) {
        return QPointF(static_cast<double>(point.n), point.timing->kernel.count());
    });

    const QColor red = severityColor(Severity::Error, palette());
    for (const auto &[status, points] : badOutputs) {
        const auto shape = status == Status::WrongResult ? QCPScatterStyle::ssCrossCircle
                                                         : QCPScatterStyle::ssCrossSquare;
        listInLegend(addPoints(points, {shape, QPen(red, 1.8), palette().base(), 11}),
                     qt(nameOf(status)));
    }

    if (run.setup.kind == StudyKind::Limit) {
        for (int index = 0; index < std::ssize(run.series); ++index)
            drawLimit(index);
    } else if (!run.isTuning()) {
        drawForecasts(run);
    }
    if (const auto &watchdog = run.setup.options.watchdog)
        addHorizontalLine(watchdog->count(), qt("watchdog: " + timeText(*watchdog) + " per launch"),
                          red);
    return {};
}

void RuntimeChart::drawSeries(int index, std::map<Status, QList<QPointF>> &badOutputs)
{
    const Series &series = runList().shownRun()->series[index];
    const auto positionOf = [this](const Point &point) -> std::optional<QPointF> {
        const QPointF at(static_cast<double>(point.n),
                         point.timing ? point.timing->kernel.count() : qQNaN());
        return point.status < Status::Skipped && canShow(at) ? std::optional(at) : std::nullopt;
    };
    QList<QPointF> timed;
    for (int i = 0; i < std::ssize(series.points); ++i) {
        if (const std::optional<QPointF> at = positionOf(series.points[i])) {
            addMark({index, i}, *at);
            timed.append(*at);
            if (series.points[i].status != Status::Ok && !isHiddenSeries(index))
                badOutputs[series.points[i].status].append(*at);
        }
    }
    addFailures(index, [&](const Point &point) { return !positionOf(point); });

    QCPGraph *curve = addCurve(index, timed);
    if (curve && curve->visible() && timed.size() <= maxPointsWithMarkers)
        drawErrorBars(series, curve);
}

/// Draws a bar at each size n, from the fastest of the repeated timings to the slowest.
void RuntimeChart::drawErrorBars(const Series &series, QCPGraph *curve)
{
    auto *bars = new QCPErrorBars(xAxis, yAxis);
    bars->setDataPlottable(curve);
    bars->setPen(curve->pen().color());
    bars->setSymbolGap(0);
    bars->setWhiskerWidth(6);
    bars->setLayer("grid");
    for (const QCPGraphData &at : *curve->data()) {
        const auto point = std::ranges::find_if(series.points, [&](const Point &each) {
            return static_cast<double>(each.n) == at.key && each.timing &&
                   each.timing->kernel.count() == at.value;
        });
        std::vector<Milliseconds> times = point->timing->samples;
        times.push_back(point->timing->kernel);
        const auto [fastest, slowest] = std::ranges::minmax(times);
        bars->addData(at.value - fastest.count(), slowest.count() - at.value);
    }
}

/// Continues each curve's fit to the watchdog, and drops a line from there to the size n.
void RuntimeChart::drawForecasts(const Run &run)
{
    constexpr int steps = 20;
    constexpr qsizetype maxLabels = 3;
    const auto dotted = [](const QColor &color) {
        QPen pen(color, 1.8, Qt::SolidLine, Qt::RoundCap);
        pen.setDashPattern({0.1, 2.4});
        return pen;
    };
    std::multimap<double, std::pair<double, QColor>> endsBySize; // each with its time and colour
    for (int index = 0; index < std::ssize(run.series); ++index) {
        const std::optional<Milliseconds> limit =
            forecastLimit(run.series[index].device, run.setup.options.watchdog);
        const std::optional<Forecast> crossing = limit && styleOf(index) && !isHiddenSeries(index)
                                                     ? forecast(run.series[index].points, *limit)
                                                     : std::nullopt;
        if (!crossing)
            continue;
        const auto at = static_cast<double>(crossing->n);
        const QColor color = styleOf(index)->pen.color();
        endsBySize.emplace(at, std::pair(limit->count(), color));
        if (isSwitchedOff(forecastName))
            continue;
        const double from =
            std::min(at, static_cast<double>(largestTimed(run.series[index].points)->n));
        QList<QPointF> fit;
        for (int step = 0; step <= steps; ++step) {
            const double n = from * std::pow(at / from, static_cast<double>(step) / steps);
            fit.append({n, crossing->growth.at(n).count()});
        }
        addPoints(fit, {}, dotted(color))->setLayer("grid");
        m_crossings.append({at, limit->count()});
        addPoints({m_crossings.last()},
                  {QCPScatterStyle::ssStar, QPen(color, 1.5), Qt::NoBrush, 11});
    }
    if (endsBySize.empty())
        return;
    const QColor legendColor =
        endsBySize.size() == 1 ? endsBySize.begin()->second.second : mutedColor(palette());
    listInLegend(addPoints({}, {QCPScatterStyle::ssStar, QPen(legendColor, 1.5), Qt::NoBrush, 11},
                           dotted(legendColor)),
                 forecastName);

    // Among many curves, only the first to meet the watchdog gets a label.
    for (const auto &[at, end] :
         endsBySize | std::views::take(m_crossings.size() > maxLabels ? 1 : m_crossings.size())) {
        const auto &[time, color] = end;
        auto *drop = new QCPItemLine(this);
        drop->setLayer("grid");
        drop->setPen(QPen(color, 1, Qt::DotLine));
        drop->start->setCoords(at, time);
        drop->end->setTypeY(QCPItemPosition::ptAxisRectRatio);
        drop->end->setCoords(at, 1);
        addLabel(qt("n ≈ " + approximateText(at)), {at, qQNaN()}, color);
    }
}

/// Shades the sizes between the last n that always passed and the first n that always failed.
void RuntimeChart::drawLimit(int index)
{
    const Run &run = *runList().shownRun();
    const Limit limit = Limit::fromPoints(run.series[index].points, run.setup);
    if (!limit.firstFailing || !limit.lastPassing)
        return;
    QColor color = seriesColor(index, palette());
    auto *band = new QCPItemRect(this);
    for (QCPItemPosition *corner : {band->topLeft, band->bottomRight})
        corner->setTypeY(QCPItemPosition::ptAxisRectRatio);
    band->topLeft->setCoords(static_cast<double>(limit.lastPassing->n), 0);
    band->bottomRight->setCoords(
        static_cast<double>(limit.alwaysFailing.value_or(limit.runsBySize.back()).n), 1);
    band->setPen(QPen(color));
    band->setLayer("grid");
    const auto first = static_cast<double>(limit.firstFailing->n);
    addLabel(qt(limit.isExact() ? "fails from n = " + digitGrouped(limit.firstFailing->n)
                                : "fails from n ≈ " + approximateText(first)),
             {first, qQNaN()}, color);
    color.setAlpha(40);
    band->setBrush(color);
}

void RuntimeChart::fitAxes()
{
    QList<double> sizes = m_xValues;
    QList<double> times = m_yValues;
    // On linear axes, including a watchdog limit far above the measured times would squeeze the
    // data into a corner.
    const Setup &setup = runList().shownRun()->setup;
    const auto &watchdog = setup.options.watchdog;
    const auto isNear = [this](double value, const QList<double> &values) {
        return isLogarithmic() || values.isEmpty() || value < 3 * std::ranges::max(values);
    };
    if (watchdog && isNear(watchdog->count(), m_yValues))
        times.append(watchdog->count());
    for (const QPointF &crossing : m_crossings) {
        if (isNear(crossing.x(), m_xValues) && isNear(crossing.y(), m_yValues)) {
            sizes.append(crossing.x());
            times.append(crossing.y());
        }
    }
    // During a run the x axis spans the whole range, so that it does not move as points arrive.
    if (runList().isRunning() && !setup.range.openEnded)
        sizes.append(std::max(1.0, static_cast<double>(std::ranges::max(setup.range.values))));
    xAxis->setRange(rangeAround(sizes, 0.05));
    yAxis->setRange(rangeAround(times, 0.12));
}

} // namespace kwb
