#include "gui/window/ProgressBars.h"

#include "common/model/Text.h"
#include "control/results/Summary.h"
#include "gui/window/ElidedLabel.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>

namespace kwb {
namespace {

constexpr int barSteps = 1000;

QProgressBar *makeBar(const char *name, const char *accessibleName)
{
    auto *bar = new QProgressBar;
    bar->setObjectName(name);
    bar->setAccessibleName(accessibleName);
    bar->setToolTip(accessibleName);
    bar->setRange(0, barSteps);
    bar->setTextVisible(false);
    bar->setFixedSize(150, 12);
    bar->hide();
    return bar;
}

QString outcomeText(const Run &run)
{
    std::int64_t measured = 0;
    std::int64_t failed = 0;
    bool stopped = false;
    for (const Series &series : run.series) {
        for (const Point &point : series.points) {
            measured += point.status < Status::Skipped ? 1 : 0;
            failed += isFailure(point.status) ? 1 : 0;
            stopped = stopped || point.status == Status::Cancelled;
        }
    }
    return QString("%1 %2%3.")
        .arg(stopped ? "Stopped after" : "Finished", qt(countText(measured, "point")),
             failed > 0 ? qt(", of which " + digitGrouped(failed) + " failed") : "");
}

/// What the label says while nothing is running.
QString restingText(const Workspace &workspace)
{
    return workspace.shownRun() ? outcomeText(*workspace.shownRun()) : "";
}

} // namespace

ProgressBars::ProgressBars(Workspace &workspace)
{
    auto *activity = new ElidedLabel;
    activity->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    activity->setObjectName("activity");
    auto *sweep = new QLabel;
    sweep->setObjectName("studyProgressText");
    QProgressBar *pointBar = makeBar("pointProgress", "Progress within this point");
    QProgressBar *sweepBar = makeBar("sweepProgress", "Progress over the sweep");

    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(activity, 1);
    layout->addWidget(pointBar);
    layout->addWidget(sweep);
    layout->addWidget(sweepBar);

    connect(&workspace, &Workspace::runningChanged, this, [=, &workspace] {
        const bool running = workspace.isRunning();
        for (QProgressBar *bar : {pointBar, sweepBar}) {
            bar->setValue(0);
            bar->setVisible(running);
        }
        sweep->clear();
        activity->setText(running ? "Starting" : restingText(workspace));
    });
    connect(&workspace, &Workspace::runChanged, this, [=, &workspace] {
        if (!workspace.isRunning())
            activity->setText(restingText(workspace));
    });
    // Engine::waiting is emitted every second while a machine is being waited for. Once the signals
    // stop, this timer restores the label, unless a run is in progress.
    auto *waitingTimer = new QTimer(this);
    waitingTimer->setSingleShot(true);
    waitingTimer->callOnTimeout(this, [=, &workspace] {
        if (!workspace.isRunning())
            activity->setText(restingText(workspace));
    });
    connect(&workspace.engine(), &Engine::waiting, this, [=](const Machine &, const QString &text) {
        activity->setText(text.first(1).toUpper() + text.mid(1));
        waitingTimer->start(std::chrono::milliseconds(1500));
    });
    connect(&workspace.session(), &Session::dataProgressed, this,
            [=](const DataProgress &transfer) {
                const QString text = qt(dataProgressText(transfer));
                activity->setText(text.first(1).toUpper() + text.mid(1));
                pointBar->setValue(static_cast<int>(barSteps * fractionOf(transfer)));
                pointBar->show();
            });
    connect(&workspace.session(), &Session::dataWorkChanged, this, [=, &workspace] {
        pointBar->setVisible(workspace.isRunning());
        waitingTimer->start(0);
    });
    connect(&workspace, &Workspace::progressed, this,
            [=, &workspace](const StudyProgress &progress) {
                const Device &device = workspace.lastStarted()->series.at(progress.series).device;
                activity->setText(qt(device.id() + ", " + activityText(progress)));
                sweep->setText(qt(studyProgressText(progress)));
                const double within = progress.worker.fraction;
                pointBar->setValue(static_cast<int>(barSteps * fractionOf(progress.worker)));
                // A range of sizes with no upper end has no known length, so its bar only shows
                // activity.
                sweepBar->setMaximum(progress.totalPoints ? barSteps : 0);
                if (progress.totalPoints) {
                    const double done = static_cast<double>(progress.pointsDone) + within;
                    const double fraction = done / static_cast<double>(*progress.totalPoints);
                    sweepBar->setValue(
                        std::max(sweepBar->value(), static_cast<int>(barSteps * fraction)));
                }
            });
}

} // namespace kwb
