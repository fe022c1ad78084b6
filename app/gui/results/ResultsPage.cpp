#include "gui/results/ResultsPage.h"

#include "gui/Theme.h"
#include "gui/results/ChunkChart.h"
#include "gui/results/FindingsList.h"
#include "gui/results/OutputView.h"
#include "gui/results/ResultsTable.h"
#include "gui/results/RuntimeChart.h"

namespace kwb {
namespace {

/// Named, so that the window can remember its sizes.
QSplitter *split(const char *name, Qt::Orientation orientation, QWidget *first, int firstShare,
                 QWidget *second)
{
    auto *splitter = new QSplitter(orientation);
    splitter->setObjectName(name);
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

const char *purposeText(const Setup &setup)
{
    if (setup.purpose != Purpose::Sweep)
        return setup.purpose == Purpose::Limit ? "limit" : "diagnosis";
    return setup.options.chunk ? "in chunks" : "unchunked";
}

} // namespace

ResultsPage::ResultsPage(Workspace &workspace)
    : m_workspace(workspace), m_summary(new QLabel), m_runs(new QComboBox)
{
    m_summary->setObjectName("summary");
    m_summary->setTextFormat(Qt::RichText);
    m_summary->setWordWrap(true);
    m_summary->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_summary->setContentsMargins(2, 2, 2, 4);
    QFont large;
    large.setPointSizeF(font().pointSizeF() * 1.25);
    m_summary->setFont(large);

    QSplitter *top = split("chartAndFindings", Qt::Horizontal, makeChart(), 67, makeFindings());
    QSplitter *bottom = split("tableAndChunks", Qt::Horizontal, new ResultsTable(workspace), 76,
                              framed(new ChunkChart(workspace)));
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(m_summary);
    layout->addWidget(split("chartAndTable", Qt::Vertical, top, 64, bottom), 1);

    connect(&workspace, &Workspace::runChanged, this, &ResultsPage::listRuns);
    for (const auto signal : {&Workspace::runChanged, &Workspace::pointsAdded,
                              &Workspace::runningChanged, &Workspace::draftChanged})
        connect(&workspace, signal, this, &ResultsPage::summarise);
    summarise();
}

QWidget *ResultsPage::makeChart()
{
    auto *chart = new RuntimeChart(m_workspace);
    m_runs->setObjectName("runs");
    m_runs->setAccessibleName("Shown run");
    m_runs->setToolTip("The runs since the window opened");
    m_runs->setPlaceholderText("No run yet");
    m_runs->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_runs->setMinimumContentsLength(12);
    connect(m_runs, &QComboBox::activated, &m_workspace, &Workspace::showRun);

    auto *logarithmic = new QCheckBox("&Log axes");
    logarithmic->setObjectName("logAxes");
    logarithmic->setChecked(true);
    connect(logarithmic, &QCheckBox::toggled, chart, &RuntimeChart::setLogarithmic);
    auto *reset = new QPushButton("Reset &zoom");
    reset->setObjectName("resetZoom");
    reset->setToolTip("The wheel or + and - zoom, dragging pans, and a double click or 0 resets");
    connect(reset, &QPushButton::clicked, chart, &ThemedPlot::resetZoom);

    auto *page = new QWidget;
    auto *layout = new QGridLayout(page);
    layout->setContentsMargins({});
    layout->setVerticalSpacing(3);
    layout->addWidget(m_runs, 0, 0);
    layout->addWidget(logarithmic, 0, 1);
    layout->addWidget(reset, 0, 2);
    layout->addWidget(framed(chart), 1, 0, 1, 3);
    layout->setColumnStretch(0, 1);
    layout->setRowStretch(1, 1);
    return page;
}

QWidget *ResultsPage::makeFindings()
{
    auto *tabs = new QTabWidget;
    tabs->setDocumentMode(true);
    auto *findings = new FindingsList(m_workspace);
    tabs->addTab(findings, "Findings");
    tabs->addTab(new OutputView(m_workspace), "Output");
    for (const auto signal : {&Workspace::runChanged, &Workspace::pointsAdded}) {
        connect(&m_workspace, signal, tabs, [=] {
            tabs->setTabText(0, findings->count() > 0
                                    ? QString("Findings (%1)").arg(findings->count())
                                    : "Findings");
        });
    }
    return tabs;
}

void ResultsPage::listRuns()
{
    const std::deque<Run> &runs = m_workspace.runs();
    for (int index = m_runs->count(); index < std::ssize(runs); ++index) {
        const Setup &setup = runs[index].setup;
        m_runs->addItem(
            QString("Run %1: %2, %3")
                .arg(QString::number(index + 1), qt(setup.scenario.id), purposeText(setup)));
    }
    m_runs->setCurrentIndex(m_workspace.shownIndex());
}

void ResultsPage::summarise()
{
    const Run *run = m_workspace.shownRun();
    if (!run)
        return m_summary->setText("Pick a device, a scenario and a range, then press <b>Run</b>.");

    constexpr int mostLines = 4;
    QStringList lines;
    for (int index = 0; index < std::min<int>(mostLines, static_cast<int>(run->series.size()));
         ++index) {
        const Series &series = run->series[index];
        const bool waiting = series.points.empty() && m_workspace.isRunning();
        const QString sentence = waiting ? "Measuring…" : html(summaryOf(series, run->setup));
        lines << (run->series.size() == 1 ? sentence
                                          : QString("<b style='color:%1'>%2</b> %3")
                                                .arg(seriesColor(index, palette()).name(),
                                                     html(series.device.id()), sentence));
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
