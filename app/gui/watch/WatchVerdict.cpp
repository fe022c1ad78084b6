#include "gui/watch/WatchVerdict.h"

#include "common/model/Lists.h"
#include "common/model/Text.h"
#include "control/watch/Watcher.h"
#include "gui/advice/RemedyButtons.h"
#include "gui/window/Theme.h"
#include "gui/window/VerdictStrip.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

#include <fmt/core.h>

#include <array>
#include <utility>

namespace kwb {
namespace {

std::string launchCountText(std::int64_t count)
{
    return count == 1 ? "1 launch" : digitGrouped(count) + " launches";
}

std::string launchesText(const std::vector<KernelTally> &kernels)
{
    if (kernels.empty())
        return "No kernel has been launched.";
    std::int64_t launches = 0;
    Milliseconds total{};
    for (const KernelTally &kernel : kernels) {
        launches += kernel.launches;
        total += kernel.total;
    }
    return fmt::format("{} of {} took {}.", launchCountText(launches),
                       countText(std::ssize(kernels), "kernel"), timeText(total));
}

} // namespace

std::string programNameOf(const WatchSettings &settings)
{
    return std::filesystem::path(settings.command.at(0)).filename().string();
}

WatchVerdict::WatchVerdict()
    : m_summary(withNames(new QLabel, "watchSummary")), m_steps(new QHBoxLayout)
{
    withNames(this, "watchVerdict", "Verdict");
    m_summary->setTextFormat(Qt::PlainText);
    m_summary->setText(
        "Type the command that starts your OpenCL or CUDA program, and press Start. A launch that "
        "makes a NaN, crashes or hangs is saved, one click from its diagnosis.");
    m_summary->setWordWrap(true);
    m_summary->setMinimumWidth(1);
    QFont large;
    large.setPointSizeF(font().pointSizeF() * 1.2);
    m_summary->setFont(large);

    auto *bottom = new QWidget; // unlike a layout, it keeps its place while it has no button
    auto *row = new QHBoxLayout(bottom);
    row->setContentsMargins({});
    bottom->setMinimumHeight(fontMetrics().height() + 12);
    row->addLayout(m_steps);
    row->addStretch();
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(14, 6, 8, 5);
    layout->addWidget(m_summary);
    layout->addWidget(bottom);
}

/// A watch is clean only if it has looked for faults, and has seen a program through to a good end.
WatchVerdict::Outcome WatchVerdict::outcomeOf(const Watcher &watcher, const WatchSettings &settings)
{
    const WatchReport &report = watcher.report();
    if (report.hasFaults() || contains(report.findings, Severity::Error, &Finding::severity))
        return Outcome::Failed;
    if (contains(report.findings, Severity::Warning, &Finding::severity) ||
        report.exitStatus.value_or(0) != 0)
        return Outcome::Doubtful;
    return watcher.isFinished() && report.exitStatus && !report.kernels.empty() &&
                   !settings.reasons.empty()
               ? Outcome::Clean
               : Outcome::Open;
}

void WatchVerdict::describe(Watcher &watcher, const WatchSettings &settings, bool wasAskedToEnd)
{
    const WatchReport &report = watcher.report();
    std::string state = wasAskedToEnd ? "has been asked to end" : "is running";
    if (report.exitStatus) {
        const ProcessExit &exit = *watcher.program().poll();
        state = exit.signal.empty() ? fmt::format("exited with status {}", exit.status)
                                    : "was ended by " + exit.signal;
    } else if (watcher.isFinished()) {
        state = "was left running, and is not watched any more";
    }
    std::string text =
        fmt::format("{} {}. {}", programNameOf(settings), state, launchesText(report.kernels));
    const Outcome outcome = outcomeOf(watcher, settings);
    const auto faults = std::ranges::count_if(
        report.catches, [](const Catch &each) { return each.reason != CatchReason::Chosen; });
    if (faults > 0)
        text += ' ' + launchCountText(faults) + " went wrong.";
    else if (outcome == Outcome::Clean)
        text += " Nothing was caught.";
    m_summary->setText(qt(text + (watcher.isExamining() ? " A launch is being examined…" : "")));
    if (std::exchange(m_outcome, outcome) != outcome)
        update();
}

void WatchVerdict::setFirstStep(QAction *open)
{
    auto *button = withNames(new QPushButton, "firstStep");
    button->setAutoDefault(true);
    m_steps->addWidget(button);
    const auto follow = [button, open] {
        button->setText(open->iconText());
        button->setToolTip(open->toolTip());
        button->setEnabled(open->isEnabled());
        button->setVisible(open->isVisible());
    };
    connect(open, &QAction::changed, button, follow);
    connect(button, &QPushButton::clicked, open, &QAction::trigger);
    follow();
}

void WatchVerdict::setRemediesOf(const WatchReport &report)
{
    constexpr std::size_t maxRemedies = 3;
    std::vector<Remedy> remedies;
    const auto add = [&](const auto &advised) {
        for (const Remedy &remedy : advised.remedies) {
            if (remedies.size() < maxRemedies && !contains(remedies, remedy))
                remedies.push_back(remedy);
        }
    };
    std::ranges::for_each(report.catches, add);
    std::ranges::for_each(report.findings, add);
    if (remedies == m_remedies)
        return;
    m_remedies = std::move(remedies);
    for (QWidget *button : std::exchange(m_remedyButtons, {})) {
        button->hide();
        button->deleteLater();
    }
    for (const Remedy &remedy : m_remedies) {
        QWidget *previous = m_steps->itemAt(m_steps->count() - 1)->widget();
        QPushButton *button = makeRemedyButton(remedy, this);
        connect(button, &QPushButton::clicked, this, [this, remedy] { emit remedyChosen(remedy); });
        m_steps->addWidget(button);
        setTabOrder(previous, button);
        m_remedyButtons << button;
    }
}

void WatchVerdict::paintEvent(QPaintEvent *)
{
    const std::array colors = {
        palette().color(QPalette::Highlight), statusColor(Status::Ok, palette()),
        severityColor(Severity::Warning, palette()), severityColor(Severity::Error, palette())};
    paintStrip(*this, colors.at(static_cast<std::size_t>(m_outcome)));
}

} // namespace kwb
