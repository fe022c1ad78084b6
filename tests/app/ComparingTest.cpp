#include "gui/accuracy/AccuracyChart.h"
#include "gui/charts/Charts.h"
#include "gui/history/HistoryModel.h"
#include "gui/results/ResultsTable.h"
#include "gui/window/Theme.h"
#include "support/WindowFixture.h"

#include <QHeaderView>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QScrollBar>
#include <QTableView>
#include <QTreeWidget>
#include <QVector3D>
#include <qcustomplot.h>

using namespace kwb;
using namespace kwb::test;

namespace {

Point timedPoint(std::int64_t n, double milliseconds, Status status = Status::Ok)
{
    Timing timing{.kernel = Milliseconds(milliseconds), .noisePercent = 1, .chunks = 1};
    timing.launches = {{"k", timing.kernel}};
    return {.n = n, .status = status, .timing = timing};
}

/// A run whose series are all linear in n. The first takes 1 ms for each million, the next 2 ms.
Run runOf(int seriesCount, bool isTuning = false)
{
    Run run;
    run.setup.options.watchdog = std::chrono::seconds(2);
    run.setup.range.values = {100'000, 1'000'000, 10'000'000, 100'000'000};
    for (int index = 0; index < seriesCount; ++index) {
        Series &series = run.series.emplace_back();
        series.device.name = "A device with quite a long name, as processors have";
        series.device.index = isTuning ? 0 : index;
        if (isTuning)
            series.parameters = {{"TILE", std::to_string(index)}};
        if (!isTuning || index == 0)
            run.setup.devices.push_back(series.device);
        for (const std::int64_t n : run.setup.range.values)
            series.points.push_back(timedPoint(n, 1e-6 * static_cast<double>(n * (index + 1))));
    }
    return run;
}

/// One chart of a run, without the rest of the window.
struct ShownChart {
    explicit ShownChart(Run run, ChartKind kind = ChartKind::Time, const QSize &size = {860, 330})
    {
        runs.showRun(runs.addRun(std::move(run)));
        chart.reset(makeChart(kind, runs));
        chart->resize(size);
        chart->show();
        chart->replot();
    }

    QStringList legendNames() const
    {
        QStringList names;
        for (QCPLayoutElement *element : chart->legend->elements(false)) {
            if (auto *entry = qobject_cast<QCPPlottableLegendItem *>(element))
                names << fullNameOf(*entry);
        }
        return names;
    }

    RunList runs;
    std::unique_ptr<RunChart> chart;
};

using Vision = std::array<double, 9>;

/// The CIELAB coordinates of a colour, as seen through a matrix on linear RGB.
QVector3D seenAs(const QColor &color, const Vision &m)
{
    const auto linear = [](double v) {
        return v < 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
    };
    const auto seen = [&](std::size_t row) {
        return std::clamp(m[3 * row] * linear(color.redF()) +
                              m[3 * row + 1] * linear(color.greenF()) +
                              m[3 * row + 2] * linear(color.blueF()),
                          0.0, 1.0);
    };
    const auto response = [&](double red, double green, double blue) {
        const double t = (red * seen(0) + green * seen(1) + blue * seen(2)) / (red + green + blue);
        return static_cast<float>(t > 0.008856 ? std::cbrt(t) : 7.787 * t + 16.0 / 116);
    };
    const float y = response(0.2126, 0.7152, 0.0722);
    return {116 * y - 16, 500 * (response(0.4124, 0.3576, 0.1805) - y),
            200 * (y - response(0.0193, 0.1192, 0.9505))};
}

/// The least difference between two colours, with normal sight, protanopia or deuteranopia. The
/// matrices are those of Machado, Oliveira and Fernandes (2009).
float leastDifference(const QColor &a, const QColor &b)
{
    constexpr std::array<Vision, 3> visions = {
        {{1, 0, 0, 0, 1, 0, 0, 0, 1},
         {0.152, 1.053, -0.205, 0.115, 0.786, 0.099, -0.004, -0.048, 1.052},
         {0.367, 0.861, -0.228, 0.280, 0.673, 0.047, -0.012, 0.043, 0.969}}};
    float least = 1000;
    for (const Vision &vision : visions)
        least = std::min(least, seenAs(a, vision).distanceToPoint(seenAs(b, vision)));
    return least;
}

} // namespace

/// Tests the window's History page, baselines, charts and tuning.
class ComparingTest : public QObject
{
    Q_OBJECT

    static bool runSquare(WindowFixture &gui, const QString &range)
    {
        gui.workspace.open("square/basic");
        gui.type("range", range);
        gui.type("samples", "2");
        return gui.start() && gui.finish();
    }

private slots:
    void aPastRunIsFoundRenamedComparedRepeatedAndDeleted()
    {
        const Sandbox box;
        {
            WindowFixture earlier(box);
            QVERIFY(runSquare(earlier, "[100, 1000]"));
        }
        WindowFixture gui(box);
        QVERIFY(runSquare(gui, "1000"));
        gui.trigger("History");
        auto *history = gui.get<QTableView>("history");
        QAbstractItemModel *model = history->model();
        QTRY_COMPARE(model->rowCount(), 2);
        model->setData(model->index(1, 1), "before <b>tiling");
        QTRY_COMPARE(model->index(1, 1).data().toString(), "before <b>tiling");
        gui.type("historySearch", "TILING square");
        QCOMPARE(model->rowCount(), 1);

        history->selectRow(0);
        gui.get<QPushButton>("pinRun")->click();
        QVERIFY(gui.waitFor([&] { return gui.workspace.baseline() != nullptr; }));
        QCONTAINS(gui.label("summary"), "Against the baseline");
        const QAbstractItemModel *results = gui.get<QTableView>("results")->model();
        QCONTAINS(results->index(0, results->columnCount() - 2).data().toString(), "x");
        QCOMPARE(gui.get<QCustomPlot>("runtimeChart")->legend->itemCount(), 2);

        gui.get<QPushButton>("rerun")->click();
        QVERIFY(gui.waitFor([&] { return gui.workspace.runs().size() == 3; }) && gui.finish());
        QCOMPARE(results->rowCount(), 2);

        gui.trigger("History");
        history->selectRow(0);
        gui.get<QPushButton>("deleteRun")->click();
        gui.window.findChild<QMessageBox *>()->button(QMessageBox::Yes)->click();
        QTRY_COMPARE(model->rowCount(), 0);
        gui.get<QLineEdit>("historySearch")->clear();
        QCOMPARE(model->rowCount(), 2);
    }

    void aRunFromAnotherMachineOpensInEveryChart()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.openAndTry(
            box.write("far.json", R"({"format": 1, "scenario": "far.cu", "series": [{
            "device": {"id": "cuda:3", "api": "cuda", "name": "Far", "type": "gpu"},
            "points": [{"n": 10, "status": "ok", "kernel_ms": 2}, {"n": 20, "status": "timeout"}]}]})")
                .toStdString());
        QCOMPARE(gui.get<QTableView>("results")->model()->rowCount(), 2);
        gui.workspace.select({0, 0});
        auto *kinds = gui.get<QComboBox>("chartKind");
        for (int kind = kinds->count(); kind-- > 0;)
            kinds->setCurrentIndex(kind);
        gui.trigger("exportChart");
        gui.chooseFile(box.path("far.png"));
        QCOMPARE(QImage(box.path("far.png")).width(), 1800);
        gui.trigger("Data");
        QCONTAINS(errorOf([&] { gui.workspace.setupOfSelectedPoint(); }), "without its sources");
    }

    void legendTicksAndRooflineArePlacedCorrectly()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.openAndTry(
            box.write("one.json",
                      R"({"format": 1, "scenario": "far.cu", "watchdog_ms": 2000, "series": [{
            "device": {"id": "cuda:0", "api": "cuda", "name": "A device with quite a long name", "type": "gpu"},
            "peak_gb_per_s": 100, "peak_gflop_per_s": 400,
            "points": [{"n": 1000, "status": "ok", "kernel_ms": 1, "bytes": 1e7, "operations": 2e7}]}]})")
                .toStdString());
        auto *chart = gui.get<QCustomPlot>("runtimeChart");
        chart->replot();
        QVERIFY(
            !chart->legend->outerRect().contains(chart->graph(0)->dataPixelPosition(0).toPoint()));
        QCOMPARE(chart->xAxis->tickVectorLabels(), QStringList({"500", "1k", "2k"}));

        gui.get<QComboBox>("chartKind")->setCurrentText("Roofline");
        const auto *roofline =
            static_cast<QCustomPlot *>(gui.get<QStackedWidget>("charts")->currentWidget());
        QCOMPARE(QPointF(roofline->graph(0)->dataMainKey(0), roofline->graph(0)->dataMainValue(0)),
                 QPointF(2, 20));
        QCOMPARE(QPointF(roofline->graph(1)->dataMainKey(1), roofline->graph(1)->dataMainValue(1)),
                 QPointF(4, 400));
    }

    void aDozenSeriesDifferForTheColourBlind()
    {
        for (const QPalette &colors : {lightPalette(), darkPalette()}) {
            for (int i = 0; i < SeriesStyle::count; ++i) {
                const SeriesStyle a = SeriesStyle::of(i, colors);
                QVERIFY(leastDifference(a.pen.color(), colors.base().color()) > 40);
                for (int j = 0; j < i; ++j) {
                    const SeriesStyle b = SeriesStyle::of(j, colors);
                    const float difference = leastDifference(a.pen.color(), b.pen.color());
                    const bool sameShape = a.marker.customPath() == b.marker.customPath();
                    QVERIFY(!sameShape || (i >= 6 && j < 6 && difference > 15));
                    QVERIFY(a.pen.dashPattern() != b.pen.dashPattern() || difference > 20);
                }
            }
        }
    }

    void legendsStandClearOfTheAxesInEveryChart()
    {
        for (const ChartKind kind : {ChartKind::Time, ChartKind::Throughput, ChartKind::Split}) {
            for (const QSize &size : {QSize(860, 330), QSize(420, 240)}) {
                const ShownChart shown(runOf(12), kind, size);
                const QRect legend = shown.chart->legend->outerRect();
                QVERIFY(shown.legendNames().size() >= (kind == ChartKind::Split ? 4 : 12));
                QVERIFY(shown.chart->rect().contains(legend));
                QVERIFY(!shown.chart->axisRect()->outerRect().intersects(legend));
                QVERIFY(shown.chart->axisRect()->height() > size.height() / 3);
            }
        }
    }

    void amongManyConfigurationsTheFastestAreNamed()
    {
        Run run = runOf(40, true);
        std::ranges::reverse(run.series);
        const QStringList names = ShownChart(run).legendNames();
        QCOMPARE(names.size(), 13);
        QCOMPARE(names.first(), "TILE=11");
        QCOMPARE(names.mid(11), QStringList({"TILE=0", "the other series"}));
    }

    void whatHasNoTimeIsNotDrawnAsOne()
    {
        Run run = runOf(1);
        run.series[0].points = {timedPoint(10, 1),   timedPoint(20, HUGE_VAL),
                                timedPoint(30, NAN), {40, Status::Timeout},
                                {50, Status::Crash}, {60, Status::Skipped}};
        for (const ChartKind kind : {ChartKind::Time, ChartKind::Throughput}) {
            const ShownChart shown(run, kind);
            RunChart &chart = *shown.chart;
            QCOMPARE(chart.graphCount(), 1);
            QCOMPARE(chart.graph(0)->dataCount(), 1);
            QCOMPARE(chart.offScale().lanes(), QStringList({"timeout", "crash"}));
            QCOMPARE(chart.offScale().keysIn("crash"), QList<double>{50});
            const QPoint crash = chart.offScale().pixelOf(1, 50).toPoint();
            QVERIFY(crash.y() > 0 && crash.y() < chart.axisRect()->top());
            QTest::mouseClick(&chart, Qt::LeftButton, {}, crash);
            QTRY_COMPARE(shown.runs.selection()->index, 4);
        }
    }

    void aWrongNanIsNotDrawnAsAnError()
    {
        Accuracy accuracy{.isComplete = true, .worst = Case{.arguments = {2}, .ulp = HUGE_VAL}};
        accuracy.subject.from = 1;
        accuracy.subject.to = 4;
        accuracy.curve = {{0, {.arguments = {1}, .ulp = 0.5}}, {1, *accuracy.worst}};
        accuracy.wrongExamples = {{.arguments = {3}, .result = NAN}};
        AccuracyChart chart;
        chart.setResults({accuracy});
        QVERIFY(std::isnan(chart.graph(0)->dataMainValue(1)));
        QVERIFY(chart.yAxis->range().upper < 1 && chart.xAxis->range().contains(3));
        QCOMPARE(chart.offScale().keysIn("wrong NaN, ∞ or 0"), QList<double>{3});
        QCOMPARE(chart.offScale().keysIn("beyond the axis"), QList<double>{2});
    }

    void forecastsAreLabelledApart()
    {
        const ShownChart shown(runOf(2));
        QVERIFY(shown.legendNames().contains("forecast"));
        QStringList texts;
        QRegion taken;
        for (const QCPItemText *label : shown.chart->findChildren<QCPItemText *>()) {
            const QRectF box(label->topLeft->pixelPosition(), label->bottomRight->pixelPosition());
            QVERIFY(label->visible() && !taken.intersects(box.toRect() - QMargins(2, 2, 2, 2)));
            taken += box.toRect();
            texts << label->text();
        }
        QCOMPARE(texts,
                 QStringList({qt("n ≈ " + approximateText(1e9)), qt("n ≈ " + approximateText(2e9)),
                              "watchdog: 2 s per launch"}));
    }

    void theKeyboardWorksAChart()
    {
        const ShownChart shown(runOf(2));
        RunChart *chart = shown.chart.get();
        for (const auto &[key, series, index] :
             {std::tuple(Qt::Key_Left, 0, 2), std::tuple(Qt::Key_Down, 1, 2),
              std::tuple(Qt::Key_Home, 1, 0), std::tuple(Qt::Key_Left, 1, 0),
              std::tuple(Qt::Key_End, 1, 3), std::tuple(Qt::Key_Up, 0, 3)}) {
            QTest::keyClick(chart, key);
            QVERIFY(shown.runs.selection() == (PointRef{series, index}));
        }
        QCOMPARE(chart->accessibleName(), "Kernel time against size");
        QCONTAINS(chart->accessibleDescription(), "n = 100,000,000");
        const double left = chart->xAxis->range().lower;
        QTest::keyClick(chart, Qt::Key_Right, Qt::ShiftModifier);
        QVERIFY(chart->xAxis->range().lower > left);

        QContextMenuEvent menuKey(QContextMenuEvent::Keyboard, {}, {});
        QApplication::sendEvent(chart, &menuKey);
        const QList<QAction *> actions = chart->findChild<QMenu *>("chartMenu")->actions();
        (*std::ranges::find_if(actions, &QAction::isCheckable))->trigger();
        QTRY_VERIFY(!chart->graph(0)->visible());
    }

    void theTableDropsDetailsBeforeItScrollsSideways()
    {
        Run run = runOf(2, true);
        run.series[1].parameters[0].name = std::string(150, 'W');
        run.series[1].points.push_back({1'000'000'000'000, Status::NonFiniteOutput});
        run.setup.scenario.results = {{"primes"}, {"largest_prime"}};
        RunList runs;
        ResultsTable table(runs);
        table.show();
        runs.showRun(runs.addRun(run));
        const auto shows = [&](const char *title) {
            for (int column = 0; column < table.model()->columnCount(); ++column) {
                if (table.model()->headerData(column, Qt::Horizontal) == title)
                    return !table.isColumnHidden(column);
            }
            return false;
        };
        for (const int width : {1250, 860, 600}) {
            table.resize(width, 120);
            QTRY_VERIFY(table.horizontalHeader()->length() <= table.viewport()->width());
            QVERIFY(shows("Device") && shows("n") && shows("Status") && shows("Time"));
        }
        QVERIFY(!shows("Samples"));
        table.findChild<QAction *>("allColumns")->trigger();
        QVERIFY(shows("Samples") && shows("largest_prime"));
    }

    void theTableMayBeResizedWhileItsRunGoesAway()
    {
        RunList runs;
        std::optional<ResultsTable> table;
        // This is connected first, so it comes before the table has heard of the change.
        connect(&runs, &RunList::runChanged, this,
                [&] { table->resize(table->width() + 10, 200); });
        table.emplace(runs).show();
        runs.showRun(runs.addRun(runOf(2)));
        QCOMPARE(table->model()->rowCount(), 8);
        runs.showRun(-1);
        QCOMPARE(table->model()->rowCount(), 0);
    }

    void theHistoryTellsALiveRunFromAStoppedOne()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(writeStallingScenario(box, Api::OpenCl).toStdString());
        gui.type("range", "[1, 2, 3, 4]");
        gui.type("watchdog", "off");
        QVERIFY(gui.start());
        QVERIFY(gui.waitFor([&] { return !gui.workspace.shownRun()->series[0].points.empty(); }));
        gui.trigger("History");
        const QAbstractItemModel *model = gui.get<QTableView>("history")->model();
        const auto cell = [&](int column) { return model->index(0, column).data().toString(); };
        QVERIFY(gui.waitFor([&] { return model->rowCount() == 1; }));
        QCOMPARE(cell(HistoryModel::Outcome), "Still running.");
        gui.trigger("stop");
        QVERIFY(gui.waitFor([&] { return cell(HistoryModel::Outcome) != "Still running."; }));
        QCONTAINS(cell(HistoryModel::Outcome), "Stopped. Takes ");
        QCOMPARE(cell(HistoryModel::Points), "1");
    }

    void accuracySpeaksOfTheUsersFunctionOnly()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.trigger("Accuracy");
        const auto *expression = gui.get<QLineEdit>("accuracyExpression");
        QVERIFY(!expression->isVisible());
        gui.get<QComboBox>("accuracyFunction")->setCurrentText("an expression");
        QVERIFY(expression->isVisible() && expression->isEnabled());
        gui.type("accuracyExpression", "x * x");
        gui.type("accuracyAgainst", "x * x");
        gui.get<QPushButton>("measureAccuracy")->click();
        emit gui.workspace.studyWithoutRunProgressed(
            {.n = 4096, .worker = {Stage::Launch, "screen", 0, 0.25}});
        QCONTAINS(gui.label("accuracySummary"), ": trying 4,096 inputs, 25%.");
        QVERIFY(!gui.label("accuracySummary").contains("screen"));
        gui.get<QPushButton>("measureAccuracy")->click();
        QVERIFY(gui.waitFor([&] { return !gui.workspace.isBusy(); }));
    }

    void clickingTheLegendHidesASeries()
    {
        const Sandbox box;
        WindowFixture gui(box);
        QVERIFY(runSquare(gui, "[100, 1000]"));
        auto *chart = gui.get<QCustomPlot>("runtimeChart");
        chart->replot();
        QTest::mouseClick(chart, Qt::LeftButton, {}, chart->legend->item(0)->rect().center());
        QTRY_VERIFY(!chart->graph(0)->visible());
    }

    void theWinnerIsAppliedWithOneClick()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(writeScenario(box, Api::OpenCl,
                                         "KERNEL k(GLOBAL u32 *out) { int a[WAY]; out[ID] = 1; }",
                                         R"(
            range = '64'
            where = ['WAY < 9']
            defines.WAY = [-1, 2, 9]
            buffers.out = { type = 'uint', count = 'n' }
            launch = { kernel = 'k', global = 'n', args = ['out'] })")
                               .toStdString());
        QVERIFY(gui.start() && gui.finish());
        QCONTAINS(gui.label("summary"), "winner at n = 64 is WAY=2");
        QCOMPARE(gui.get<QTreeWidget>("ranking")->topLevelItemCount(), 2);
        gui.get<QComboBox>("chartKind")->setCurrentText("Heat map");
        QCOMPARE(gui.get<QCustomPlot>("heatMap")->itemCount(), 2);
        gui.get<QPushButton>("applyWinner")->click();
        QCOMPARE(q(gui.workspace.scenario().body.defines.at(0).value.text), "2");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(gui.workspace.shownRun()->series.size(), 1U);
    }
};

QTEST_MAIN(ComparingTest)
#include "ComparingTest.moc"
