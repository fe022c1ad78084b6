#include "gui/results/RuntimeChart.h"

#include "common/model/Text.h"
#include "control/studies/Growth.h"
#include "control/studies/Limit.h"
#include "gui/Theme.h"

namespace kwb {
namespace {

constexpr std::array shapes = {QCPScatterStyle::ssCircle, QCPScatterStyle::ssSquare,
                               QCPScatterStyle::ssTriangle, QCPScatterStyle::ssDiamond,
                               QCPScatterStyle::ssTriangleInverted};

/// `values` with some room around them.
QCPRange rangeAround(const QList<double> &values, bool logarithmic, double roomAbove)
{
    const auto [low, high] = std::ranges::minmax(values);
    if (!logarithmic)
        return {0, high > 0 ? high * (1 + roomAbove) : 1};
    const double span = std::max(high / low, 100.0);
    const double spare = std::sqrt(std::max(1.0, 10 * low / high));
    return {low / spare / std::pow(span, 0.05), high * spare * std::pow(span, roomAbove)};
}

} // namespace

RuntimeChart::RuntimeChart(Workspace &workspace)
    : ThemedPlot("runtimeChart"), m_workspace(workspace)
{
    xAxis->setLabel("n");
    yAxis->setLabel("kernel time");
    setLogarithmic(true);
    connect(&workspace, &Workspace::runChanged, this, &ThemedPlot::resetZoom);
    connect(&workspace, &Workspace::pointsAdded, this, &ThemedPlot::refresh);
    connect(&workspace, &Workspace::selectionChanged, this, &ThemedPlot::refresh);
    connect(this, &QCustomPlot::mousePress, this, [this](const QMouseEvent *event) {
        if (const auto ref = pointAt(event->position()))
            QTimer::singleShot(0, this, [this, ref] { m_workspace.select(*ref); });
    });
}

void RuntimeChart::setLogarithmic(bool logarithmic)
{
    m_logarithmic = logarithmic;
    setScale(xAxis, logarithmic, countLabel);
    setScale(yAxis, logarithmic, timeLabel);
    resetZoom();
}

QCPGraph *RuntimeChart::addMarks(const QList<QPointF> &points, const QCPScatterStyle &style)
{
    QList<QCPGraphData> values;
    for (const QPointF &point : points)
        values.append({point.x(), point.y()});
    QCPGraph *marks = addGraph();
    marks->data()->set(values);
    marks->setLineStyle(QCPGraph::lsNone);
    marks->setScatterStyle(style);
    return marks;
}

/// A failure without a time is drawn on the watchdog's line, or else level with the slowest point.
double RuntimeChart::untimedLevel() const
{
    const Run &run = *m_workspace.shownRun();
    if (run.setup.options.watchdog)
        return run.setup.options.watchdog->count();
    double slowest = 1;
    for (const Series &series : run.series) {
        for (const Point &point : series.points)
            slowest = std::max(slowest, point.timing ? point.timing->kernel.count() : 0);
    }
    return slowest;
}

QString RuntimeChart::populate()
{
    m_marks.clear();
    m_crossings.clear();
    const Run *run = m_workspace.shownRun();
    if (!run)
        return "Press Run to draw runtime against range.";

    QList<QPointF> wrong;
    QList<QPointF> untimed;
    const double level = untimedLevel();
    for (int index = 0; index < std::ssize(run->series); ++index)
        drawSeries(index, level, wrong, untimed);
    if (m_marks.empty()) {
        clearPlottables();
        return m_workspace.isRunning() ? "Measuring the first point…"
                                       : "No point to draw on these axes.";
    }

    const QColor red = severityColor(Severity::Error, palette());
    const auto addFailures = [&](const QList<QPointF> &points, auto shape, const char *name) {
        if (points.isEmpty())
            return;
        QCPGraph *marks = addMarks(points, {shape, QPen(red, 2), palette().base(), 11});
        marks->setName(name);
        marks->addToLegend();
    };
    addFailures(wrong, QCPScatterStyle::ssCrossCircle, "wrong output");
    addFailures(untimed, QCPScatterStyle::ssCross, "failed, with no time");

    if (const auto &watchdog = run->setup.options.watchdog) {
        addLevel(watchdog->count(), qt("watchdog: " + timeText(*watchdog) + " per launch"), red);
    }
    for (int index = 0; index < std::ssize(run->series); ++index) {
        if (run->setup.purpose == Purpose::Limit)
            drawLimit(index);
        else if (run->setup.options.watchdog)
            drawForecast(index);
    }
    for (const Mark &mark : m_marks) {
        if (mark.ref == m_workspace.selection())
            addMarks({mark.at},
                     {QCPScatterStyle::ssCircle, QPen(palette().text(), 1.5), Qt::NoBrush, 19});
    }
    return {};
}

void RuntimeChart::drawSeries(int index, double untimedLevel, QList<QPointF> &wrong,
                              QList<QPointF> &untimed)
{
    const Series &series = m_workspace.shownRun()->series[index];
    QList<QPointF> timed;
    for (int i = 0; i < std::ssize(series.points); ++i) {
        const Point &point = series.points[i];
        const QPointF at(static_cast<double>(point.n),
                         point.timing ? point.timing->kernel.count() : untimedLevel);
        if (point.status >= Status::Skipped || (m_logarithmic && (at.x() <= 0 || at.y() <= 0)))
            continue;
        m_marks.push_back({{index, i}, at});
        if (point.timing)
            timed.append(at);
        if (point.status != Status::Ok)
            (point.timing ? wrong : untimed).append(at);
    }

    constexpr int mostMarked = 200;
    const QColor color = seriesColor(index, palette());
    const auto shape =
        timed.size() <= mostMarked ? shapes[index % shapes.size()] : QCPScatterStyle::ssNone;
    QCPGraph *curve = addMarks(timed, {shape, color, color, 7});
    curve->setLineStyle(QCPGraph::lsLine);
    // Qt takes seconds to stroke a wide line through thousands of noisy points.
    curve->setPen(QPen(color, timed.size() <= mostMarked ? 2 : 0));
    curve->setName(qt(series.label()));
    curve->addToLegend();
}

void RuntimeChart::drawForecast(int index)
{
    const Run &run = *m_workspace.shownRun();
    const Milliseconds watchdog = *run.setup.options.watchdog;
    const std::optional<Forecast> crossing = forecast(run.series[index].points, watchdog);
    if (!crossing)
        return;

    constexpr int steps = 60;
    const auto at = static_cast<double>(crossing->n);
    const double from = std::min(at, static_cast<double>(crossing->growth.firstN));
    QList<QPointF> fit;
    for (int step = 0; step <= steps; ++step) {
        const double n = from * std::pow(at / from, static_cast<double>(step) / steps);
        fit.append({n, crossing->growth.at(n).count()});
    }
    const QColor color = seriesColor(index, palette());
    QCPGraph *line = addMarks(fit, {});
    line->setLineStyle(QCPGraph::lsLine);
    line->setPen(QPen(color, 1.5, Qt::DotLine));

    m_crossings.append({at, watchdog.count()});
    addMarks({m_crossings.last()},
             {QCPScatterStyle::ssDiamond, QPen(color, 1.5), palette().base(), 10});
    // With more series the labels would overlap, and the summary has the same figures.
    if (run.series.size() == 1) {
        QCPItemText *label = addText(qt("n ≈ " + roughly(at) + "  "), color);
        label->position->setCoords(m_crossings.last());
        label->setPositionAlignment(Qt::AlignRight | Qt::AlignBottom);
    }
}

/// The stretch between the last n that always passed and the first that always failed.
void RuntimeChart::drawLimit(int index)
{
    const Run &run = *m_workspace.shownRun();
    const Limit limit = Limit::of(run.series[index].points, run.setup);
    if (!limit.firstFailing || !limit.lastPassing)
        return;
    QColor color = seriesColor(index, palette());
    auto *band = new QCPItemRect(this);
    for (QCPItemPosition *corner : {band->topLeft, band->bottomRight})
        corner->setTypeY(QCPItemPosition::ptAxisRectRatio);
    band->topLeft->setCoords(static_cast<double>(limit.lastPassing->n), 0);
    band->bottomRight->setCoords(
        static_cast<double>(limit.alwaysFailing.value_or(limit.tallies.back()).n), 1);
    band->setPen(QPen(color));
    if (run.series.size() == 1) {
        QCPItemText *label = addText(
            qt(limit.isExact() ? "n = " + grouped(limit.firstFailing->n)
                               : "n ≈ " + roughly(static_cast<double>(limit.firstFailing->n))) +
                "  ",
            color);
        label->position->setTypeY(QCPItemPosition::ptAxisRectRatio);
        label->position->setCoords(static_cast<double>(limit.lastPassing->n), 0.98);
        label->setPositionAlignment(Qt::AlignRight | Qt::AlignBottom);
    }
    color.setAlpha(40);
    band->setBrush(color);
}

void RuntimeChart::fitAxes()
{
    QList<double> ns;
    QList<double> times;
    for (const Mark &mark : m_marks) {
        ns.append(mark.at.x());
        times.append(mark.at.y());
    }
    // On linear axes, a distant watchdog would squeeze the data into a corner.
    const Setup &setup = m_workspace.shownRun()->setup;
    const auto &watchdog = setup.options.watchdog;
    if (watchdog && (m_logarithmic || watchdog->count() < 3 * std::ranges::max(times))) {
        times.append(watchdog->count());
        for (const QPointF &crossing : m_crossings) {
            if (m_logarithmic || crossing.x() < 3 * std::ranges::max(ns))
                ns.append(crossing.x());
        }
    }
    // The axis holds still while the curve grows along it.
    if (m_workspace.isRunning() && !setup.range.openEnded)
        ns.append(std::max(1.0, static_cast<double>(std::ranges::max(setup.range.values))));
    xAxis->setRange(rangeAround(ns, m_logarithmic, 0.05));
    yAxis->setRange(rangeAround(times, m_logarithmic, 0.12));
}

std::optional<PointRef> RuntimeChart::pointAt(const QPointF &position) const
{
    std::optional<PointRef> nearest;
    double distance = 16;
    for (const Mark &mark : m_marks) {
        const QPointF pixel(xAxis->coordToPixel(mark.at.x()), yAxis->coordToPixel(mark.at.y()));
        if (const double each = QLineF(pixel, position).length(); each < distance) {
            distance = each;
            nearest = mark.ref;
        }
    }
    return nearest;
}

QString RuntimeChart::hoverText(const QPointF &position) const
{
    const std::optional<PointRef> ref = pointAt(position);
    if (!ref)
        return {};
    const Point &point = m_workspace.point(*ref);
    std::string text = m_workspace.shownRun()->series[ref->series].label();
    if (const auto &timing = point.timing) {
        text += '\n' + timeText(timing->kernel);
        if (timing->noisePercent)
            text += QString(" ± %1%").arg(*timing->noisePercent, 0, 'f', 1).toStdString();
        text += " in " + counted(timing->chunks, "chunk");
    }
    for (const NamedResult &result : point.results)
        text += '\n' + result.name + " = " + (result.value ? grouped(*result.value) : "none");
    return QString("<p style='white-space:pre'><b>n = %1</b>  %2<br>%3")
        .arg(qt(grouped(point.n)), statusText(point.status), html(text));
}

void RuntimeChart::keyPressEvent(QKeyEvent *event)
{
    if ((event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) || m_marks.empty())
        return ThemedPlot::keyPressEvent(event);
    const auto at =
        std::ranges::find(m_marks, m_workspace.selection(), &Mark::ref) - m_marks.begin();
    const auto next = at + (event->key() == Qt::Key_Left ? -1 : 1);
    m_workspace.select(m_marks[std::clamp<std::ptrdiff_t>(next, 0, std::ssize(m_marks) - 1)].ref);
}

} // namespace kwb
