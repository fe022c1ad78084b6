#include "gui/results/ResultsPage.h"

#include "control/results/RunComparison.h"
#include "gui/charts/ChunkChart.h"
#include "gui/findings/FindingsPane.h"
#include "gui/profile/ProfileView.h"
#include "gui/results/ChartPanel.h"
#include "gui/results/ResultsTable.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <ranges>

namespace kwb {
namespace {

/// Makes a splitter that gives `firstShare` percent of its room to `first`. The window saves the
/// sizes under `name`.
QSplitter *makeSplitter(const char *name, Qt::Orientation orientation, QWidget *first,
                        int firstShare, QWidget *second)
{
    auto *splitter = withNames(new QSplitter(orientation), name);
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(6);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({100 * firstShare, 100 * (100 - firstShare)});
    return splitter;
}

QFrame *framed(QWidget *widget)
{
    auto *frame = new QFrame;
    frame->setFrameStyle(QFrame::StyledPanel | QFrame::Sunken);
    auto *layout = new QVBoxLayout(frame);
    layout->setContentsMargins({});
    layout->addWidget(widget);
    return frame;
}

/// Returns a widget that shows `points`, or for a profile its counts by line.
QWidget *withProfileView(Workspace &workspace, QWidget *points)
{
    auto *both = new QWidget;
    auto *profile = new ProfileView(workspace);
    auto *layout = new QVBoxLayout(both);
    layout->setContentsMargins({});
    layout->addWidget(points);
    layout->addWidget(profile);
    profile->hide();
    QObject::connect(&workspace, &RunList::runChanged, both, [=, &workspace] {
        const bool isProfile = workspace.shownRun()->setup.kind == StudyKind::Profile;
        points->setVisible(!isProfile);
        profile->setVisible(isProfile);
    });
    return both;
}

} // namespace

ResultsPage::ResultsPage(Workspace &workspace) : m_workspace(workspace), m_summary(new QLabel)
{
    m_summary->setObjectName("summary");
    m_summary->setTextFormat(Qt::RichText);
    m_summary->setWordWrap(true);
    m_summary->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_summary->setContentsMargins(2, 2, 2, 4);
    QFont large;
    large.setPointSizeF(font().pointSizeF() * 1.25);
    m_summary->setFont(large);

    QSplitter *top = makeSplitter("chartAndFindings", Qt::Horizontal, new ChartPanel(workspace), 67,
                                  new FindingsPane(workspace));
    QSplitter *bottom = makeSplitter("tableAndChunks", Qt::Horizontal, new ResultsTable(workspace),
                                     76, framed(new ChunkChart(workspace)));
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(m_summary);
    layout->addWidget(
        makeSplitter("chartAndTable", Qt::Vertical, top, 64, withProfileView(workspace, bottom)),
        1);

    // A diagnosis examines a single size n, so it has no curve but many messages. The list of
    // messages therefore takes the chart's place, unless there are time steps to draw.
    connect(&workspace, &RunList::runChanged, top,
            [top, &workspace, savedLayout = QByteArray()]() mutable {
                const Setup &setup = workspace.shownRun()->setup;
                const bool hidesChart =
                    setup.kind == StudyKind::Diagnose && setup.scenario.steps.text.empty();
                if (hidesChart == (top->orientation() == Qt::Vertical))
                    return;
                static_cast<ChartPanel *>(top->widget(0))->setCollapsed(hidesChart);
                if (hidesChart) {
                    savedLayout = top->saveState();
                    top->setOrientation(Qt::Vertical);
                    top->setSizes({1, 10'000});
                } else {
                    top->restoreState(savedLayout);
                }
                top->setProperty(transientLayoutProperty, hidesChart);
            });
    for (const auto signal : {&RunList::runChanged, &RunList::pointsAdded, &RunList::runningChanged,
                              &RunList::comparedRunsChanged})
        connect(&workspace, signal, this, &ResultsPage::summarise);
    connect(&workspace, &Workspace::setupChanged, this, &ResultsPage::summarise);
    summarise();
}

void ResultsPage::summarise()
{
    const Run *run = m_workspace.shownRun();
    if (!run)
        return m_summary->setText("Press <b>Run</b> to measure the chosen scenario, or drop a "
                                  "kernel file of your own here.");

    constexpr int maxLines = 4;
    QStringList lines;
    const std::vector<SeriesSummary> summaries = summariesOf(*run);
    for (const auto &[index, text] : summaries | std::views::take(maxLines)) {
        const Series &series = run->series[index];
        const bool waiting = series.points.empty() && m_workspace.isRunning();
        const QString sentence = waiting ? "Measuring…" : html(text);
        lines << (summaries.size() == 1 ? sentence
                                        : QString("<b style='color:%1'>%2</b> %3")
                                              .arg(seriesColor(index, palette()).name(),
                                                   html(series.device.id()), sentence));
    }
    if (const Run *baseline = m_workspace.baseline()) {
        const bool sameCacheMode =
            baseline->setup.options.coldCache == run->setup.options.coldCache;
        lines << "<b>Against the baseline:</b> " +
                     html(comparisonText(compareRuns(*baseline, *run))) +
                     (sameCacheMode ? ""
                                    : " Only one of the two runs was timed with a cold cache.");
    }
    if (m_workspace.isStale())
        lines << QString("<small style='color:%1'>⚠ Stale: the source or the arguments have "
                         "changed since this run.</small>")
                     .arg(severityColor(Severity::Warning, palette()).name());
    m_summary->setText(lines.join("<br>"));
}

void ResultsPage::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        summarise();
    QWidget::changeEvent(event);
}

} // namespace kwb
