#include "gui/charts/SplitChart.h"

#include "gui/window/Theme.h"

namespace kwb {

SplitChart::SplitChart(RunList &runList) : RunChart("splitChart", "Shares of the time", runList)
{
    setScale(yAxis, false, [](double share) {
        return share >= 0 && share <= 100 ? QString("%1%").arg(share) : "";
    });
    yAxis->setLabel("share of the time");
}

QString SplitChart::drawRun(const Run &run)
{
    static constexpr std::array parts = {
        std::pair("kernel", &Timing::kernel), std::pair("transfer", &Timing::transfer),
        std::pair("check", &Timing::check), std::pair("build", &Timing::build)};
    constexpr int maxBars = 40;
    constexpr int maxLabels = 10;
    const int series = runList().selection().value_or(PointRef()).series;
    const std::vector<Point> &points = run.series[series].points;
    xAxis->setLabel(qt("size n, on " + run.series[series].label()));

    std::array<QCPBars *, parts.size()> stack{};
    for (int part = 0; part < std::ssize(parts); ++part) {
        stack[part] = new QCPBars(xAxis, yAxis);
        stack[part]->setPen(palette().color(QPalette::Base));
        stack[part]->setBrush(seriesColor(part, palette()));
        stack[part]->moveAbove(part > 0 ? stack[part - 1] : nullptr);
        listInLegend(stack[part], parts[part].first);
    }
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    const auto count = static_cast<int>(points.size());
    for (int index = 0; index < count; index += 1 + (count - 1) / maxBars) {
        const std::optional<Timing> &timing = points[index].timing;
        if (!timing)
            continue;
        const auto timeOf = [&](std::size_t part) {
            return stack[part]->visible() ? (*timing.*parts[part].second).count() : 0;
        };
        const double total = timeOf(0) + timeOf(1) + timeOf(2) + timeOf(3);
        const auto position = static_cast<double>(marks().size());
        for (std::size_t part = 0; part < parts.size() && total > 0 && std::isfinite(total); ++part)
            stack[part]->addData(position, 100 * timeOf(part) / total);
        if (marks().size() % (1 + (std::min(count, maxBars) - 1) / maxLabels) == 0)
            ticker->addTick(position, countLabel(static_cast<double>(points[index].n)));
        addMark({series, index}, {position, 50});
    }
    xAxis->setTicker(ticker);
    return {};
}

void SplitChart::fitAxes()
{
    xAxis->setRange(-0.6, static_cast<double>(marks().size()) - 0.4);
    yAxis->setRange(0, 100);
}

QPainterPath SplitChart::outlineOf(const Mark &mark) const
{
    return boxAround(mark.at, {0.85, 100});
}

} // namespace kwb
