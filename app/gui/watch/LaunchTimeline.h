#pragma once

#include "gui/charts/ThemedPlot.h"
#include "gui/watch/LaunchSpans.h"

namespace kwb {

/// Shows when each launch of a watched program ran, in a lane for each process and queue.
class LaunchTimeline : public ThemedPlot
{
public:
    LaunchTimeline();

    /// Forgets all launches.
    void reset();
    /// Takes in the launches that are new in the log. They are drawn at the next refresh().
    void readNew(LaunchLog &log, const WatchReport &report);
    /// Fades all kernels but the one with this index in the report.
    void highlight(std::optional<int> kernel);
    /// The index of the kernel whose launch is drawn at a pixel position.
    std::optional<int> kernelAt(const QPointF &position) const;

protected:
    QString populate() override;
    void fitAxes() override;
    QString title() const override { return "Launches"; }
    QString hoverText(const QPointF &position) const override;

private:
    std::optional<std::pair<int, LaunchSpans::Span>> spanAt(const QPointF &position) const;
    QString laneName(int index) const;
    QCPRange allLanes() const;

    LaunchSpans m_spans;
    std::vector<std::string> m_kernelNames;
    std::optional<int> m_highlighted;
};

} // namespace kwb
