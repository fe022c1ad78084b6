#include "gui/charts/HeatMap.h"

#include "common/model/Text.h"
#include "gui/window/Theme.h"

namespace kwb {
namespace {

/// The index of `label` in `labels`. A label that is not in the list yet is appended.
double indexOfLabel(QStringList &labels, const std::string &label)
{
    if (!labels.contains(qt(label)))
        labels << qt(label);
    return static_cast<double>(labels.indexOf(qt(label)));
}

/// Labels the axis with evenly spaced entries of `labels`.
void labelCells(QCPAxis *axis, const QStringList &labels, int maxLabels)
{
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (qsizetype i = 0; i < labels.size(); i += 1 + (labels.size() - 1) / maxLabels)
        ticker->addTick(static_cast<double>(i), labels[i]);
    axis->setTicker(ticker);
}

} // namespace

HeatMap::HeatMap(RunList &runList) : RunChart("heatMap", "Time of each configuration", runList)
{
    yAxis->setRangeReversed(true);
}

QString HeatMap::drawRun(const Run &run)
{
    if (!run.isTuning())
        return "Give a define or a group size several values, such as TILE=[8, 16, 32].";
    m_columnLabels.clear();
    m_rowLabels.clear();
    if (runList().selection())
        placeCells(run);
    if (!marks().empty())
        paintCells();
    labelCells(xAxis, m_columnLabels, 10);
    labelCells(yAxis, m_rowLabels, 20);
    return {};
}

void HeatMap::placeCells(const Run &run)
{
    const Series &selected = run.series[runList().selection()->series];
    const std::int64_t n = runList().point(*runList().selection()).n;
    const bool columnsAreSizes = selected.parameters.size() <= 1;
    xAxis->setLabel(columnsAreSizes
                        ? "size n"
                        : qt(selected.parameters[0].name + ", at n = " + digitGrouped(n)));
    yAxis->setLabel("time relative to the best");
    for (PointRef ref; ref.series < std::ssize(run.series); ++ref.series) {
        const Series &series = run.series[ref.series];
        if (series.device != selected.device)
            continue;
        const Configuration rowParameters(series.parameters.begin() + (columnsAreSizes ? 0 : 1),
                                          series.parameters.end());
        for (ref.index = 0; ref.index < std::ssize(series.points); ++ref.index) {
            const std::int64_t size = series.points[ref.index].n;
            if (columnsAreSizes || size == n)
                addMark(ref,
                        {indexOfLabel(m_columnLabels, columnsAreSizes ? digitGrouped(size)
                                                                      : series.parameters[0].value),
                         indexOfLabel(m_rowLabels, configurationText(rowParameters))});
        }
    }
}

void HeatMap::paintCells()
{
    const auto timeOf = [](const Point &point) {
        return point.status == Status::Ok && point.timing ? point.timing->kernel.count() : qQNaN();
    };
    std::map<std::int64_t, double> best;
    for (const Mark &mark : marks()) {
        const Point &point = runList().point(mark.ref);
        double &least = best.try_emplace(point.n, qQNaN()).first->second;
        least = std::fmin(least, timeOf(point));
    }

    // QCPColorMap needs at least two cells each way to size them, so an empty row and column are
    // added.
    const auto columns = static_cast<int>(m_columnLabels.size());
    const auto rows = static_cast<int>(m_rowLabels.size());
    auto *map = new QCPColorMap(xAxis, yAxis);
    map->data()->setSize(columns + 1, rows + 1);
    map->data()->setRange({0, 1.0 * columns}, {0, 1.0 * rows});
    for (int cell = 0; cell < (columns + 1) * (rows + 1); ++cell)
        map->data()->setCell(cell % (columns + 1), cell / (columns + 1), qQNaN());
    QCPColorGradient shades;
    shades.setColorStops({{0, QColor(0xfd, 0xf3, 0xb0)},
                          {0.5, QColor(0x7f, 0xcd, 0xbb)},
                          {1, QColor(0x5a, 0x93, 0xd1)}});
    shades.setNanHandling(QCPColorGradient::nhTransparent);
    map->setGradient(shades);
    map->setInterpolate(false);

    double worst = 1.5;
    QList<QPointF> failures;
    const bool hasRoomForText = columns <= 10 && rows <= 20;
    for (const Mark &mark : marks()) {
        const Point &point = runList().point(mark.ref);
        const double ratio = timeOf(point) / best[point.n];
        const bool passed = std::isfinite(ratio);
        if (passed) {
            worst = std::max(worst, ratio);
            map->data()->setData(mark.at.x(), mark.at.y(), std::log(ratio));
        } else if (isFailure(point.status)) {
            failures << mark.at;
        }
        if (hasRoomForText)
            addText(passed ? QString("%1×").arg(ratio, 0, 'f', 2) : statusText(point.status),
                    passed ? Qt::black : statusColor(point.status, palette()))
                ->position->setCoords(mark.at);
    }
    map->setDataRange({0, std::log(worst)});
    if (hasRoomForText)
        return;
    yAxis->setLabel(QString("lightest is best, darkest %1× its time").arg(worst, 0, 'g', 3));
    if (!failures.isEmpty())
        listInLegend(addPoints(failures, {QCPScatterStyle::ssCross,
                                          severityColor(Severity::Error, palette()), 7}),
                     "failed");
}

QPainterPath HeatMap::outlineOf(const Mark &mark) const
{
    return boxAround(mark.at, {1, 1});
}

void HeatMap::fitAxes()
{
    xAxis->setRange(-0.5, static_cast<double>(m_columnLabels.size()) - 0.5);
    yAxis->setRange(-0.5, static_cast<double>(m_rowLabels.size()) - 0.5);
}

} // namespace kwb
