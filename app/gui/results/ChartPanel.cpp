#include "gui/results/ChartPanel.h"

#include "gui/charts/Charts.h"
#include "gui/window/Theme.h"

namespace kwb {

ChartPanel::ChartPanel(RunList &runList) : m_runList(runList), m_runChoice(new QComboBox)
{
    withNames(m_runChoice, "runs", "Shown run");
    m_runChoice->setToolTip("The runs since the window opened; the History page has the others");
    m_runChoice->setPlaceholderText("No run yet");
    m_runChoice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_runChoice->setMinimumContentsLength(10);
    connect(m_runChoice, &QComboBox::activated, &runList, &RunList::showRun);
    connect(&runList, &RunList::listChanged, this, &ChartPanel::listRuns);
    connect(&runList, &RunList::runChanged, this, &ChartPanel::listRuns);

    auto *compare =
        withNames(new QPushButton("Com&pare"), "compareButton", "Compare with other runs");
    compare->setToolTip("Pin a baseline, or overlay other runs");
    auto *menu = withNames(new QMenu(compare), "compare");
    compare->setMenu(menu);
    connect(menu, &QMenu::aboutToShow, this, [this, menu] { fillCompareMenu(menu); });

    auto *kinds = withNames(new QComboBox, "chartKind", "Kind of chart");
    kinds->addItems(
        {"Time", "Throughput", "Speed-up", "Time split", "Roofline", "Heat map", "Steps"});
    auto *logarithmic = withNames(new QCheckBox("&Log axes"), "logAxes", "Logarithmic axes");
    logarithmic->setChecked(true);
    auto *reset = withNames(new QPushButton("Reset &zoom"), "resetZoom", "Reset zoom");
    reset->setToolTip("The wheel or + and - zoom, dragging pans, and a double click or 0 resets");

    auto *charts = withNames(new QStackedWidget, "charts");
    charts->setFrameStyle(QFrame::StyledPanel | QFrame::Sunken);
    for (int kind = 0; kind < kinds->count(); ++kind) {
        RunChart *chart = makeChart(static_cast<ChartKind>(kind), runList);
        charts->addWidget(chart);
        connect(logarithmic, &QCheckBox::toggled, chart, &RunChart::setLogarithmic);
        connect(reset, &QPushButton::clicked, chart, &ThemedPlot::resetZoom);
    }
    connect(kinds, &QComboBox::currentIndexChanged, charts, &QStackedWidget::setCurrentIndex);
    // The chart follows the run, until the user picks one.
    const auto follow = [&runList, kinds, usual = ChartKind::Time]() mutable {
        if (!runList.shownRun() || kinds->currentIndex() != static_cast<int>(usual))
            return;
        usual = usualChartOf(*runList.shownRun());
        kinds->setCurrentIndex(static_cast<int>(usual));
    };
    const auto following = connect(&runList, &RunList::selectionChanged, this, follow);
    connect(kinds, &QComboBox::activated, this, [following] { disconnect(following); });

    auto *row = new QHBoxLayout;
    for (QWidget *widget :
         std::initializer_list<QWidget *>{m_runChoice, compare, kinds, logarithmic, reset})
        row->addWidget(widget, widget == m_runChoice ? 1 : 0);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addLayout(row);
    layout->addWidget(charts, 1);
}

void ChartPanel::listRuns()
{
    for (int index = 0; index < std::ssize(m_runList.runs()); ++index) {
        if (index == m_runChoice->count())
            m_runChoice->addItem({});
        m_runChoice->setItemText(index, runTitle(m_runList, index));
    }
    m_runChoice->setCurrentIndex(m_runList.shownIndex());
}

void ChartPanel::fillCompareMenu(QMenu *menu)
{
    const auto addRuns = [&](const char *heading, auto isOn, auto setOn) {
        menu->addAction(heading)->setEnabled(false);
        for (int index = 0; index < std::ssize(m_runList.runs()); ++index) {
            QAction *action = menu->addAction(runTitle(m_runList, index).replace('&', "&&"), this,
                                              [setOn, index](bool on) { setOn(index, on); });
            action->setCheckable(true);
            action->setChecked(isOn(index));
        }
    };
    menu->clear();
    addRuns(
        "Baseline", [this](int index) { return index == m_runList.baselineIndex(); },
        [this](int index, bool on) { m_runList.setBaseline(on ? index : -1); });
    menu->addSeparator();
    addRuns(
        "Overlay", [this](int index) { return m_runList.isOverlaid(index); },
        [this](int index, bool on) { m_runList.setOverlaid(index, on); });
}

} // namespace kwb
