#include "gui/results/ResultsPage.h"

#include "gui/charts/ChunkChart.h"
#include "gui/profile/ProfileView.h"
#include "gui/results/ChartPanel.h"
#include "gui/results/ResultsTable.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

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

bool hasChunks(const Run *run)
{
    return run && std::ranges::any_of(run->series, [](const Series &series) {
               return std::ranges::any_of(series.points, [](const Point &point) {
                   return point.timing && point.timing->chunks > 1;
               });
           });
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
        const bool isProfile =
            workspace.shownRun() && workspace.shownRun()->setup.kind == StudyKind::Profile;
        points->setVisible(!isProfile);
        profile->setVisible(isProfile);
    });
    return both;
}

} // namespace

ResultsPage::ResultsPage(Workspace &workspace)
{
    // The chart of chunks takes room from the table only if some point ran in several.
    QFrame *chunks = framed(new ChunkChart(workspace));
    for (const auto signal : {&RunList::runChanged, &RunList::pointsAdded})
        connect(&workspace, signal, chunks,
                [chunks, &workspace] { chunks->setVisible(hasChunks(workspace.shownRun())); });
    QSplitter *bottom =
        makeSplitter("tableAndChunks", Qt::Horizontal, new ResultsTable(workspace), 76, chunks);
    chunks->hide();
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 6, 0, 0);
    layout->addWidget(makeSplitter("chartAndTable", Qt::Vertical, new ChartPanel(workspace), 68,
                                   withProfileView(workspace, bottom)));
}

} // namespace kwb
