#include "support/WindowFixture.h"

#include <QMessageBox>
#include <QPushButton>
#include <QTableView>
#include <QTreeWidget>
#include <qcustomplot.h>

using namespace kwb;
using namespace kwb::test;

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
