#include "gui/window/VerdictStrip.h"

#include "control/results/RunComparison.h"
#include "control/results/Summary.h"
#include "control/scenario/StepSyntax.h"
#include "gui/buffers/InputFiles.h"
#include "gui/window/ProgressBars.h"
#include "gui/window/Theme.h"
#include "gui/window/Workspace.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QPainter>

#include <ranges>

namespace kwb {
namespace {

constexpr int stripeWidth = 4;

QLabel *makeParagraph(const char *name)
{
    auto *label = withNames(new QLabel, name);
    label->setTextFormat(Qt::RichText);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::LinksAccessibleByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    label->setMinimumWidth(1); // or a long word, such as a path, would widen the window
    return label;
}

QString colored(const QString &richText, const QColor &color)
{
    return QString("<span style='color:%1'>%2</span>").arg(color.name(), richText);
}

/// The sizes and arguments of the open scenario's launches, as one short paragraph of rich text.
QString launchesOf(const Project &project)
{
    constexpr int maxItems = 12;
    QStringList items;
    const ScenarioBody body = project.scenario().bodyFor(project.source());
    if (const std::string steps = stepsText(project.scenario()); !steps.empty())
        items << html(steps);
    for (const LaunchSpec &launch : body.launches) {
        if (launch.size.empty())
            continue;
        for (const std::string &line : launchSummary(body, launch))
            items << html(line);
    }
    if (items.size() > maxItems)
        items = items.first(maxItems) << "…";
    return items.join(" · ");
}

} // namespace

VerdictStrip::VerdictStrip(Workspace &workspace)
    : m_workspace(workspace), m_description(makeParagraph("description")),
      m_summary(makeParagraph("summary")), m_bottomRow(new QHBoxLayout)
{
    setObjectName("verdict");
    QFont large;
    large.setPointSizeF(font().pointSizeF() * 1.2);
    m_summary->setFont(large);
    // The row is as high with buttons as without, so that the pages stay in place.
    m_bottomRow->addStrut(fontMetrics().height() + 12);
    m_bottomRow->addWidget(new ProgressBars(workspace), 1);

    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(stripeWidth + 10, 6, 8, 5);
    layout->setSpacing(3);
    layout->addWidget(m_description);
    layout->addWidget(m_summary);
    layout->addLayout(m_bottomRow);

    connect(m_description, &QLabel::linkActivated, this, [this](const QString &link) {
        if (link == "input")
            chooseInputFiles(this, m_workspace);
        else
            emit m_workspace.pageRequested(Page::Arguments);
    });
    for (const auto signal : {&RunList::runChanged, &RunList::pointsAdded, &RunList::runningChanged,
                              &RunList::comparedRunsChanged})
        connect(&workspace, signal, this, &VerdictStrip::refresh);
    connect(&workspace, &Workspace::setupChanged, this, &VerdictStrip::refresh);
    refresh();
}

void VerdictStrip::setAdvice(QWidget *advice)
{
    m_bottomRow->insertWidget(0, advice);
}

void VerdictStrip::refresh()
{
    const QString context = description();
    m_description->setText(colored(context, mutedColor(palette())));
    m_description->setVisible(!context.isEmpty());
    m_summary->setText(m_workspace.shownRun() ? verdictOfRun() : verdictWithoutRun());
    update();
}

/// Says what is being run. A kernel file always shows the sizes and arguments that were guessed.
QString VerdictStrip::description() const
{
    const Project &project = m_workspace.project();
    const Scenario &scenario = project.scenario();
    if (const std::string story = m_workspace.storyText(); !story.empty())
        return html(story);
    if (m_workspace.shownRun() && !m_workspace.showsThisProject())
        return "<b>" + runTitle(m_workspace, m_workspace.shownIndex()).toHtmlEscaped() +
               ".</b> These results are not those of " + html(scenario.id) + '.';
    if (scenario.sources.empty())
        return {};
    const QString launches = launchesOf(project);
    if (project.preparation().isGuessed())
        return launches.isEmpty() ? "No kernel has compiled yet."
                                  : "<b>Guessed:</b> " + launches +
                                        " · <a href='arguments'>Correct these</a> · <a "
                                        "href='input'>Use my picture or array</a>";
    if (m_workspace.shownRun())
        return {};
    return "<b>" + html(scenario.title.empty() ? scenario.id : scenario.title) + ".</b> " +
           (scenario.description.empty() ? launches : html(scenario.description));
}

QString VerdictStrip::verdictWithoutRun() const
{
    if (!m_workspace.inventory())
        return "Looking for devices…";
    if (m_workspace.isStarting())
        return "Preparing " + html(m_workspace.scenario().id) + "…";
    if (const std::string why = m_workspace.whyNotRunnable(); !why.empty())
        return m_workspace.isBusy()
                   ? html(why) + "…"
                   : colored("⚠ " + html(why), severityColor(Severity::Error, palette()));
    return "Press <b>Run</b>, or Ctrl+Return, to measure it over the range.";
}

QString VerdictStrip::verdictOfRun() const
{
    constexpr int maxLines = 4;
    const Run &run = *m_workspace.shownRun();
    QStringList lines;
    const std::vector<SeriesSummary> summaries = summariesOf(run);
    for (const auto &[index, text] : summaries | std::views::take(maxLines)) {
        const Series &series = run.series[index];
        const bool waiting = series.points.empty() && m_workspace.isRunning();
        const QString device =
            colored("<b>" + html(series.device.id()) + "</b> ", seriesColor(index, palette()));
        lines << (summaries.size() > 1 ? device : "") + (waiting ? "Measuring…" : html(text));
    }
    if (const Run *baseline = m_workspace.baseline()) {
        const bool sameCacheMode = baseline->setup.options.coldCache == run.setup.options.coldCache;
        lines << "<b>Against the baseline:</b> " +
                     html(comparisonText(compareRuns(*baseline, run))) +
                     (sameCacheMode ? ""
                                    : " Only one of the two runs was timed with a cold cache.");
    }
    if (m_workspace.isStale())
        lines << colored("<small>⚠ Stale: the source or the arguments have changed since this "
                         "run.</small>",
                         severityColor(Severity::Warning, palette()));
    return lines.join("<br>");
}

/// The colour of the shown run's worst finding. It is green only for a run that has ended with
/// every point passing.
QColor VerdictStrip::stripeColor() const
{
    const Run *run = m_workspace.shownRun();
    if (!run || m_workspace.isRunning() || m_workspace.isStale())
        return palette().color(QPalette::Highlight);
    Severity worst = Severity::Note;
    bool hasPassed = true;
    for (const Series &series : run->series) {
        hasPassed = hasPassed && !series.points.empty();
        for (const Point &point : series.points) {
            hasPassed = hasPassed && point.status == Status::Ok;
            for (const Finding &finding : point.findings)
                worst = std::min(worst, finding.severity);
        }
    }
    return hasPassed && worst == Severity::Note ? statusColor(Status::Ok, palette())
                                                : severityColor(worst, palette());
}

void paintStrip(QWidget &strip, const QColor &stripe)
{
    QPainter painter(&strip);
    painter.setPen(strip.palette().color(QPalette::Mid));
    painter.setBrush(strip.palette().base());
    painter.drawRect(strip.rect().adjusted(0, 0, -1, -1));
    painter.fillRect(0, 0, stripeWidth, strip.height(), stripe);
}

void VerdictStrip::paintEvent(QPaintEvent *)
{
    paintStrip(*this, stripeColor());
}

void VerdictStrip::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
    QWidget::changeEvent(event);
}

} // namespace kwb
