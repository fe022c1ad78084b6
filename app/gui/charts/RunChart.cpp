#include "gui/charts/RunChart.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/studies/Ranking.h"
#include "gui/window/Theme.h"

namespace kwb {
namespace {

constexpr const char *unstyledName = "the other series";

} // namespace

RunChart::RunChart(const QString &name, const QString &accessibleName, RunList &runList)
    : ThemedPlot(name, accessibleName), m_runList(runList)
{
    m_refreshTimer.setSingleShot(true);
    m_refreshTimer.callOnTimeout(this, &ThemedPlot::refresh);
    connect(&runList, &RunList::runChanged, this, [this] {
        forgetZoom();
        m_marks.clear();
        if (isVisible())
            refresh();
    });
    for (const auto signal :
         {&RunList::pointsAdded, &RunList::comparedRunsChanged, &RunList::listChanged})
        connect(&runList, signal, this, &RunChart::scheduleRefresh);
    connect(&runList, &RunList::selectionChanged, this, &RunChart::showSelection);
    connect(this, &QCustomPlot::mousePress, this, [this](const QMouseEvent *event) {
        if (const auto ref = pointAt(event->position()))
            QTimer::singleShot(0, this, [this, ref] { m_runList.select(*ref); });
    });
}

void RunChart::scheduleRefresh()
{
    // The delay is long enough for the other panels to be painted first.
    constexpr std::chrono::milliseconds delay(25);
    constexpr std::size_t maxMarksDrawnAtOnce = 1000;
    if (!isVisible())
        return;
    if (!m_runList.isRunning() && m_marks.size() <= maxMarksDrawnAtOnce)
        refresh();
    else if (!m_refreshTimer.isActive())
        m_refreshTimer.start(delay);
}

void RunChart::setLogarithmic(bool logarithmic)
{
    m_logarithmic = logarithmic;
    forgetZoom();
    scheduleRefresh();
}

void RunChart::showEvent(QShowEvent *event)
{
    refresh();
    ThemedPlot::showEvent(event);
}

QString RunChart::populate()
{
    m_refreshTimer.stop();
    m_marks.clear();
    m_xValues.clear();
    m_yValues.clear();
    m_unstyledPoints.clear();
    const Run *run = m_runList.shownRun();
    if (!run)
        return "Press Run to draw runtime against range.";
    assignStyles(*run);
    QString message = drawRun(*run);
    drawUnstyledCurves();
    if (message.isEmpty() && m_marks.empty())
        message = m_runList.isRunning() ? "Measuring the first point…"
                                        : "No point to draw on these axes.";
    if (!message.isEmpty())
        m_marks.clear();
    return message;
}

QString RunChart::title() const
{
    const Run *run = m_runList.shownRun();
    if (!run)
        return {};
    const std::string &subject = run->name.empty() ? run->setup.scenario.id : run->name;
    std::vector<std::string> devices;
    for (const Series &series : run->series) {
        if (!contains(devices, series.device.name))
            devices.push_back(series.device.name);
    }
    return qt(subject).simplified() + '\n' + accessibleName() + qt(" on " + joined(devices, ", "));
}

bool RunChart::canShow(const QPointF &at) const
{
    return std::isfinite(at.x()) && std::isfinite(at.y()) &&
           (!m_logarithmic || (at.x() > 0 && at.y() > 0));
}

void RunChart::addMark(PointRef ref, const QPointF &at)
{
    m_marks.push_back({ref, at});
    m_xValues << at.x();
    m_yValues << at.y();
}

std::optional<QPointF> RunChart::drawablePosition(const PositionFunction &positionOf,
                                                  const Series &series, const Point &point) const
{
    const auto at =
        point.status == Status::Ok && point.timing ? positionOf(series, point) : std::nullopt;
    return at && canShow(*at) ? at : std::nullopt;
}

QCPRange RunChart::rangeAround(const QList<double> &values, double roomAbove) const
{
    if (values.isEmpty())
        return {1, 10};
    const auto [low, high] = std::ranges::minmax(values);
    if (!m_logarithmic)
        return {0, high > 0 ? high * (1 + roomAbove) : 1};
    const double span = std::max(high / low, 100.0);
    const double padding = std::sqrt(std::max(1.0, 10 * low / high));
    return {low / padding / std::pow(span, 0.05), high * padding * std::pow(span, roomAbove)};
}

void RunChart::assignStyles(const Run &run)
{
    std::size_t compared = 0;
    for (const int index : m_runList.comparedRuns())
        compared += m_runList.runs()[index].series.size();
    const std::size_t available =
        SeriesStyle::count - std::min<std::size_t>(compared, SeriesStyle::count / 2);

    // The devices take turns, each with its fastest configuration that has no style yet.
    m_styleOfSeries.clear();
    const std::vector<Ranking> rankings =
        run.series.size() > available ? Ranking::perDevice(run.series) : std::vector<Ranking>();
    for (std::size_t place = 0; place < available; ++place) {
        for (const Ranking &ranking : rankings) {
            if (place < ranking.places.size() && m_styleOfSeries.size() < available)
                m_styleOfSeries[ranking.places[place].series] = 0;
        }
    }
    for (int series = 0; series < std::ssize(run.series) && m_styleOfSeries.size() < available;
         ++series)
        m_styleOfSeries[series] = 0;
    for (int next = 0; auto &[series, style] : m_styleOfSeries)
        style = next++;
}

std::optional<SeriesStyle> RunChart::styleOf(int series) const
{
    const auto found = m_styleOfSeries.find(series);
    if (found == m_styleOfSeries.end())
        return std::nullopt;
    return SeriesStyle::of(found->second, palette());
}

bool RunChart::isHiddenSeries(int series) const
{
    return isSwitchedOff(m_styleOfSeries.contains(series) ? nameOfSeries(series) : unstyledName);
}

QString RunChart::nameOfSeries(int series) const
{
    const Run &run = *m_runList.shownRun();
    const Series &shown = run.series[series];
    QString name = qt(run.series[0].device == run.series.back().device && !shown.parameters.empty()
                          ? configurationText(shown.parameters)
                          : shown.label());
    if (m_runList.comparedRuns().empty())
        return name;
    const QString title = runTitle(m_runList, m_runList.shownIndex());
    return run.series.size() == 1 ? title : title + ": " + name;
}

QCPGraph *RunChart::addStyledCurve(const QList<QPointF> &points, const SeriesStyle &style,
                                   const QString &name)
{
    // Qt takes seconds to stroke a wide or dashed line through thousands of noisy points.
    constexpr int maxPointsWithWideLine = 200;
    constexpr int sparseMarkers = 20;
    const auto count = static_cast<int>(points.size());
    QCPGraph *curve =
        addPoints(points, style.marker,
                  count <= maxPointsWithWideLine ? style.pen : QPen(style.pen.color(), 0));
    if (count > maxPointsWithMarkers)
        curve->setScatterSkip(count / sparseMarkers);
    listInLegend(curve, name);
    return curve;
}

void RunChart::addUnstyledCurve(QList<QPointF> points)
{
    if (points.isEmpty())
        return;
    std::ranges::sort(points, {}, &QPointF::x);
    m_unstyledPoints << points << QPointF(qQNaN(), qQNaN());
}

/// A tuning run can have thousands of series, so those without a style share one plottable.
void RunChart::drawUnstyledCurves()
{
    if (m_unstyledPoints.isEmpty())
        return;
    QColor grey = mutedColor(palette());
    grey.setAlpha(90);
    QList<QCPCurveData> values;
    values.reserve(m_unstyledPoints.size());
    for (const QPointF &at : std::as_const(m_unstyledPoints))
        values.append({static_cast<double>(values.size()), at.x(), at.y()});
    auto *curves = new QCPCurve(xAxis, yAxis);
    curves->data()->set(values, true);
    curves->setLayer("grid");
    curves->setPen(QPen(grey, 0));
    curves->setScatterStyle({QCPScatterStyle::ssPlus, grey, 4});
    curves->setAntialiasedScatters(false);
    listInLegend(curves, unstyledName);
}

QCPGraph *RunChart::addCurve(int series, const QList<QPointF> &points)
{
    if (const std::optional<SeriesStyle> style = styleOf(series))
        return addStyledCurve(points, *style, nameOfSeries(series));
    addUnstyledCurve(points);
    return nullptr;
}

void RunChart::addComparedRuns(const PositionFunction &positionOf)
{
    auto styleIndex = static_cast<int>(m_styleOfSeries.size());
    for (const int index : m_runList.comparedRuns()) {
        const Run &run = m_runList.runs()[index];
        const QString title =
            runTitle(m_runList, index) + (index == m_runList.baselineIndex() ? " (baseline)" : "");
        for (const Series &series : run.series) {
            QList<QPointF> points;
            for (const Point &point : series.points) {
                if (const auto at = drawablePosition(positionOf, series, point)) {
                    points << *at;
                    m_xValues << at->x();
                    m_yValues << at->y();
                }
            }
            if (styleIndex >= SeriesStyle::count)
                addUnstyledCurve(points);
            else if (!points.isEmpty())
                addStyledCurve(points, SeriesStyle::of(styleIndex++, palette()),
                               run.series.size() == 1 ? title : title + ": " + qt(series.label()));
        }
    }
}

void RunChart::addFailures(int series, const std::function<bool(const Point &)> &isOffScale)
{
    const Run &run = *m_runList.shownRun();
    const std::vector<Point> &points = run.series[series].points;
    std::map<Status, std::vector<int>> failures;
    for (int index = 0; index < std::ssize(points); ++index) {
        const Point &point = points[index];
        if (isFailure(point.status) && isOffScale(point) &&
            canShow({static_cast<double>(point.n), 1}))
            failures[point.status].push_back(index);
    }
    if (failures.empty() || isHiddenSeries(series))
        return;

    // Among several series, the marker says which of them failed.
    QCPScatterStyle marker(QCPScatterStyle::ssCross,
                           QPen(severityColor(Severity::Error, palette()), 2), Qt::NoBrush, 8);
    if (run.series.size() > 1 && styleOf(series))
        marker = styleOf(series)->marker;
    for (const auto &[status, indices] : failures) {
        QList<double> sizes;
        for (const int index : indices)
            sizes << static_cast<double>(points[index].n);
        const int row = offScale().add(qt(nameOf(status)), sizes, marker);
        for (const int index : indices)
            m_marks.push_back({{series, index}, {static_cast<double>(points[index].n), 0}, row});
        m_xValues << sizes;
    }
}

} // namespace kwb
