#include "gui/charts/ChunkChart.h"

#include "common/model/Text.h"
#include "gui/window/Theme.h"

namespace kwb {

ChunkChart::ChunkChart(RunList &runList)
    : ThemedPlot("chunkChart", "Chunk times of the selected point"), m_runList(runList)
{
    setScale(xAxis, false, [](double value) { return value >= 1 ? countLabel(value) : ""; });
    setScale(yAxis, false, timeLabel);
    yAxis->ticker()->setTickCount(4);
    connect(&runList, &RunList::selectionChanged, this, &ThemedPlot::resetZoom);
    refresh();
}

const Timing *ChunkChart::timing() const
{
    const std::optional<PointRef> &ref = m_runList.selection();
    return ref && m_runList.point(*ref).timing ? &*m_runList.point(*ref).timing : nullptr;
}

std::optional<Milliseconds> ChunkChart::target() const
{
    const std::optional<Milliseconds> &target = m_runList.shownRun()->setup.options.chunk;
    return target < 5 * timing()->longestChunk ? target : std::nullopt;
}

QString ChunkChart::populate()
{
    if (!m_runList.selection())
        return "Select a point\nto see its chunks.";
    if (!timing() || timing()->chunkTimes.empty())
        return "This point has no timing.";

    xAxis->setLabel(qt(countText(timing()->chunks, "chunk") +
                       " at n = " + digitGrouped(m_runList.point(*m_runList.selection()).n)));
    const double spacing =
        static_cast<double>(timing()->chunks) / static_cast<double>(timing()->chunkTimes.size());
    std::vector<QCPBars *> bars;
    for (int launch = 0; launch < std::ssize(timing()->launches); ++launch) {
        QCPBars *each = bars.emplace_back(new QCPBars(xAxis, yAxis));
        const QColor color = seriesColor(launch, palette());
        each->setBrush(color);
        each->setPen(color);
        each->setWidth(0.6 * spacing);
        if (timing()->launches.size() > 1 && timing()->launches.size() <= seriesColorCount)
            listInLegend(each, qt(timing()->launches[launch].kernel));
    }
    for (const ChunkTime &chunk : timing()->chunkTimes)
        bars.at(chunk.launch)->addData(static_cast<double>(chunk.number), chunk.time.count());
    if (target())
        addHorizontalLine(target()->count(), qt("target " + timeText(*target())),
                          palette().color(QPalette::Text));
    return {};
}

void ChunkChart::fitAxes()
{
    xAxis->setRange(0.3, std::max(4.0, static_cast<double>(timing()->chunks)) + 0.7);
    yAxis->setRange(
        0, 1.25 * std::max(timing()->longestChunk, target().value_or(Milliseconds(1e-3))).count());
}

QString ChunkChart::hoverText(const QPointF &position) const
{
    if (!axisRect()->rect().contains(position.toPoint()))
        return {};
    const double number = xAxis->pixelToCoord(position.x());
    const ChunkTime chunk = std::ranges::min(timing()->chunkTimes, {}, [&](const ChunkTime &each) {
        return std::abs(static_cast<double>(each.number) - number);
    });
    return QString("<p style='white-space:pre'><b>Chunk %1</b> of %2<br>%3 in %4")
        .arg(qt(digitGrouped(chunk.number)), html(timing()->launches.at(chunk.launch).kernel),
             qt(countText(chunk.groups, "work-group")), qt(timeText(chunk.time)));
}

} // namespace kwb
