#include "gui/charts/StepChart.h"
#include "support/WindowFixture.h"

#include <QComboBox>

using namespace kwb;
using namespace kwb::test;

/// Tests time steps in the window, and their chart.
class StepWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void typedStepsRunAndTheChartShowsTheBlowUp()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(writeKernel(box, Api::OpenCl, R"(
            KERNEL grow(GLOBAL const float *in, GLOBAL float *out) { out[ID] = ID + 1 - 4 * in[ID]; })")
                               .toStdString());
        QVERIFY(gui.waitFor([&] { return !gui.workspace.project().isBusy(); }));
        gui.trigger("Arguments");
        gui.type("range", "64");
        gui.type("steps", "100");
        gui.get<QLineEdit>("swaps")->setFocus();
        gui.type("swaps", "in, ou");
        QVERIFY(gui.waitFor([&] { return gui.label("argumentsState").contains("did you mean"); }));
        gui.type("swaps", "in, out");
        QVERIFY(gui.start() && gui.finish());

        const Point &point = gui.workspace.shownRun()->series[0].points.at(0);
        QCOMPARE(point.status, Status::NonFiniteOutput);
        auto *chart = static_cast<StepChart *>(gui.get<QCustomPlot>("stepChart"));
        QVERIFY(gui.waitFor([&] { return chart->isVisible() && chart->graphCount() >= 3; }));
        QCOMPARE(gui.get<QComboBox>("chartKind")->currentText(), "Steps");
        const QCPGraph *counts = chart->yAxis2->graphs().value(0);
        QVERIFY(counts);
        QCONTAINS(counts->name(), "out: non-finite");
        const auto step = static_cast<int>(*point.findings[0].step);
        QCOMPARE(counts->data()->at(step - 1)->value, 0.0);
        QCOMPARE(counts->data()->at(step)->value, static_cast<double>(*point.findings[0].count));
        QCOMPARE(counts->data()->at(99)->value, 64.0);
    }

    void theHistoryKeepsTheChart()
    {
        const Sandbox box;
        const QString scenario = qEnvironmentVariable("KWB_TEST_CASES") + "/steps/heat.toml";
        Kwb run({"run", scenario, "--device", "cpu", "--range", "64", "--steps", "50", "--json"});
        const QString id = run.json()["id"].toString();
        Kwb stored({"export", id, "--json", "--plot", box.path("steps.png"), "--chart", "steps"});
        QVERIFY2(stored.status() == 0, qPrintable(stored.err()));
        QCOMPARE(run.point()["steps"]["buffers"][0]["max"].toArray().size(), 50);
        QCOMPARE(stored.point()["steps"], run.point()["steps"]);
        QCOMPARE(QImage(box.path("steps.png")).width(), 1800);
    }
};

QTEST_MAIN(StepWindowTest)
#include "StepWindowTest.moc"
