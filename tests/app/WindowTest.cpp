#include "common/model/Remedies.h"
#include "gui/advice/RemedyActions.h"
#include "gui/results/ResultsModel.h"
#include "support/WindowFixture.h"

#include <QAbstractItemModelTester>
#include <QPushButton>
#include <Qsci/qsciscintilla.h>
#include <qcustomplot.h>

using namespace kwb;
using namespace kwb::test;

namespace {

/// The cells of one column of the results table, joined by '|'.
QString column(const WindowFixture &gui, const QString &name)
{
    const QAbstractItemModel *model = gui.get<QTableView>("results")->model();
    int number = 0;
    while (number < model->columnCount() &&
           model->headerData(number, Qt::Horizontal, ResultsModel::valueRole) != name)
        ++number;
    QStringList cells;
    for (int row = 0; row < model->rowCount(); ++row)
        cells << model->index(row, number).data().toString();
    return cells.join('|');
}

void pickScenario(const WindowFixture &gui, const QString &id)
{
    auto *box = gui.get<QComboBox>("scenarios");
    box->showPopup();
    box->view()->setCurrentIndex(box->model()->index(box->findText(id), 0));
    QTest::keyClick(box->view(), Qt::Key_Return);
    gui.window.windowHandle()->requestActivate();
    QTRY_COMPARE(q(gui.workspace.scenario().id), id);
}

} // namespace

/// Tests running, diagnosing and selecting results in the real window.
class WindowTest : public QObject
{
    Q_OBJECT

private slots:
    void diagnosesAPointAndMarksItsLine()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(box.write("k.cl",
                                     "__kernel void k(__global float *x) {\n"
                                     "    x[get_global_id(0)] = exp(90 + x[get_global_id(0)]);\n}")
                               .toStdString());
        QVERIFY(gui.waitFor([&] { return !gui.workspace.project().isBusy(); }));
        gui.type("range", "[64, 128]");
        QVERIFY(gui.start() && gui.finish());
        gui.get<QTableView>("results")->selectRow(1);
        gui.trigger("diagnose");
        QVERIFY(gui.finish());
        QCONTAINS(gui.label("summary"), "At n = 128 ");
        QCONTAINS(gui.label("summary"), "fp-overflow at k.cl:2");
        auto *editor = gui.window.findChild<QsciScintilla *>();
        QCONTAINS(editor->annotation(1).simplified(),
                  "overflowed. First in work-item 0; seen 128 times.");

        editor->insertAt("x[0] = 0;", 1, 0);
        QVERIFY(gui.waitFor([&] { return editor->annotation(1).endsWith("before your edit."); }));
    }

    void theKeyboardReachesEachField()
    {
        const Sandbox box;
        WindowFixture gui(box);
        QTest::keyClick(&gui.window, Qt::Key_Comma, Qt::ControlModifier);
        QTest::keyClick(&gui.window, Qt::Key_C, Qt::AltModifier);
        QCOMPARE(QApplication::focusWidget(), gui.get<QLineEdit>("chunk"));
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
        QCOMPARE(QApplication::focusWidget(), gui.get<QLineEdit>("watchdog"));
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Backtab);
        QCOMPARE(QApplication::focusWidget(), gui.get<QLineEdit>("chunk"));
    }

    void fieldsKeepTheirHeightInAShortWindow()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.window.resize(1280, 600);
        gui.trigger("options");
        QTRY_VERIFY(gui.get<QLineEdit>("tries")->isVisible());
        for (const char *name : {"range", "seed", "jobs", "tries"})
            QTRY_VERIFY(gui.get<QLineEdit>(name)->height() >=
                        gui.get<QLineEdit>(name)->minimumSizeHint().height());
    }

    void runIsDisabledWhileAccuracyIsMeasured()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.get<QPushButton>("measureAccuracy")->click();
        QVERIFY(!gui.get<QAction>("run")->isEnabled());
        QTest::keyClick(&gui.window, Qt::Key_Escape);
        QTRY_VERIFY(gui.get<QAction>("run")->isEnabled());
        QVERIFY(gui.workspace.runs().empty());
    }

    void measuresAccuracy()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.trigger("Accuracy");
        gui.type("accuracyFrom", "1");
        gui.type("accuracyTo", "1.1");
        gui.get<QPushButton>("measureAccuracy")->click();
        QVERIFY(gui.waitFor([&] { return gui.label("accuracySummary").contains("ULP"); }));
        QCONTAINS(gui.label("accuracySummary"), "within OpenCL's documented bound, 4 ULP");
        QVERIFY(gui.get<QCustomPlot>("accuracyChart")->graph(0)->dataCount() > 100);
    }

    void findsALimitAndWritesItsReproducer()
    {
        const Sandbox box;
        WindowFixture gui(box);
        QCONTAINS(gui.get<QAction>("reproduce")->toolTip(), "select a point");
        pickScenario(gui, "sieve/original");
        gui.type("range", "1:1000");
        gui.trigger("wrong-result");
        QVERIFY(gui.waitFor([&] { return !gui.workspace.runs().empty(); }) && gui.finish());
        QCONTAINS(gui.label("summary"), "Fails from exactly n = ");
        const Point &selected = gui.workspace.point(*gui.workspace.selection());
        QCONTAINS(gui.label("summary"), QString("n = %1 (wrong-result)").arg(selected.n));

        gui.trigger("reproduce");
        gui.chooseFile(box.path("new"));
        QVERIFY(gui.waitFor([&] { return QFile::exists(box.path("new/README.md")); }));
        QCONTAINS(QString(box.read("new/main.cpp")), QString("at n = %1.").arg(selected.n));
    }

    void hostTrapsApplyToOneRunOnly()
    {
        const Sandbox box;
        WindowFixture gui(box);
        pickScenario(gui, "host-traps/constant-folding");
        QCOMPARE(gui.get<QPushButton>("hostTraps")->text(), "Delphi's unmasked");
        gui.type("range", "10");
        QVERIFY(gui.start() && gui.finish());
        QCONTAINS(gui.label("summary"), "host-fp-trap");

        // A worker that has run with traps unmasked must not be reused for the normal run that
        // follows.
        pickScenario(gui, "square/basic");
        gui.type("range", "10");
        gui.trigger("underflow");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(q(gui.workspace.point({}).findings.back().kind), "no-trap");
        pickScenario(gui, "pow/pow");
        gui.type("range", "10");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(gui.workspace.point({}).status, Status::Ok);
    }

    void runsDrawsAndExports()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const QAbstractItemModelTester tester(gui.get<QTableView>("results")->model());
        QVERIFY(gui.get<QAction>("run")->isEnabled());
        QCONTAINS(gui.get<QAction>("exportCsv")->toolTip(), "no results yet");

        pickScenario(gui, "trial-division/fixed");
        QCONTAINS(gui.label("description"), "Trial division, corrected");
        gui.type("range", "[9000, 100, 10000]");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(column(gui, "primes"), "1,117|25|1,229");
        QCOMPARE(gui.get<QCustomPlot>("runtimeChart")->graph(0)->dataCount(), 3);
        QCOMPARE(gui.label("activity"), "Finished 3 points.");

        auto *table = gui.get<QTableView>("results");
        table->sortByColumn(1, Qt::DescendingOrder);
        QCOMPARE(column(gui, "n"), "10,000|9,000|100");
        table->selectRow(1);
        QTest::keyClick(table, Qt::Key_C, Qt::ControlModifier);
        QCONTAINS(QGuiApplication::clipboard()->text(), "\t9000\tok\t");

        gui.trigger("exportCsv");
        gui.chooseFile(box.write("no-folder", "") + "/out.csv");
        QCONTAINS(gui.label("notice"), "cannot write");
        gui.trigger("exportCsv");
        gui.chooseFile(box.path("out"));
        QCONTAINS(QString(box.read("out.csv")), ",1229,9973\r\n");
    }

    void pausesHaveAColumnOnlyIfThereAreAny()
    {
        for (const std::int64_t pauses : {0, 3}) {
            Run run;
            run.series.emplace_back().points = {{.n = 1}, {.n = 2, .timing = Timing()}};
            run.series[0].points[1].timing->pauses = pauses;
            RunList runList;
            const ResultsModel model(runList, nullptr);
            runList.showRun(runList.addRun(run));
            QStringList shown;
            for (int i = 0; i < model.columnCount({}); ++i) {
                if (!model.isIdle(i))
                    shown << model.headerData(i, Qt::Horizontal, Qt::DisplayRole).toString();
            }
            QCOMPARE(shown.contains("Pauses"), pauses > 0);
        }
    }

    void fieldsAreValidatedWhileTyping()
    {
        const Sandbox box;
        const WindowFixture gui(box);
        gui.type("range", "1e3:1e6:x10");
        QCOMPARE(gui.label("rangeHint"), "4 points, 1,000 to 1,000,000");
        gui.type("watchdog", "2");
        QCONTAINS(gui.label("watchdogHint"), "needs a unit");
        QVERIFY(!gui.get<QAction>("run")->isEnabled());
        QCONTAINS(gui.get<QAction>("run")->toolTip(), "needs a unit");
        gui.type("watchdog", "2s");
        QVERIFY(gui.get<QAction>("run")->isEnabled());
        gui.get<QListWidget>("devices")
            ->findItems("CPU", Qt::MatchContains)
            .at(0)
            ->setCheckState(Qt::Unchecked);
        QCONTAINS(gui.get<QAction>("run")->toolTip(), "Tick a device");
    }

    void oneSelectionDrivesEveryPanel()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        WindowFixture gui(box);
        pickScenario(gui, "sieve/original");
        gui.type("range", "[3, 1e4, 1e6]");
        QVERIFY(gui.start() && gui.finish());
        QCONTAINS(gui.label("summary"), "2 points fail, the first at n = 10,000");

        auto *chart = gui.get<QCustomPlot>("runtimeChart");
        chart->replot();
        QTest::mouseClick(chart, Qt::LeftButton, {},
                          chart->graph(0)->dataPixelPosition(2).toPoint());
        QTRY_COMPARE(gui.get<QTableView>("results")->currentIndex().row(), 2);
        QCONTAINS(gui.get<QCustomPlot>("chunkChart")->xAxis->label(), "at n = 1,000,000");
        auto *findings = gui.get<QListWidget>("findings");
        QCOMPARE(findings->selectedItems().size(), 1);
        QCONTAINS(findings->selectedItems()[0]->text(), "119,869");

        findings->setCurrentRow(0);
        QCOMPARE(gui.get<QTableView>("results")->currentIndex().row(), 1);
        gui.get<QCheckBox>("logAxes")->click();
        QCOMPARE(chart->xAxis->scaleType(), QCPAxis::stLinear);
    }

    void escapeStopsAStalledKernelAndKeepsItsPoints()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(writeStallingScenario(box, Api::OpenCl).toStdString());
        gui.type("range", "1:3:+1");
        gui.type("watchdog", "off");
        QVERIFY(gui.start());
        QVERIFY(
            gui.waitFor([&] { return gui.label("activity").contains("n = 2: running 'stall'"); }));
        QCONTAINS(gui.label("studyProgressText"), "point 2 of 3");
        QTest::keyClick(&gui.window, Qt::Key_Escape);
        QVERIFY(gui.finish());
        QCOMPARE(column(gui, "status"), "✓ ok|– cancelled|– cancelled");

        gui.type("watchdog", "200ms");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(column(gui, "status"), "✓ ok|✗ timeout|✓ ok");
        QCOMPARE(gui.get<QComboBox>("runs")->count(), 2);
    }

    void twoDevicesShareTheChart()
    {
        if (!Kwb({"devices"}, {"POCL_DEVICES=basic pthread"}).out().contains("opencl:1"))
            QSKIP("Only PoCL can offer a CPU as two devices.");
        const Sandbox box;
        qputenv("POCL_DEVICES", "basic pthread");
        WindowFixture gui(box);
        pickScenario(gui, "square/basic");
        gui.type("range", "[1e3, 1e5]");
        const bool ran = gui.start() && gui.finish();
        qunsetenv("POCL_DEVICES");
        QVERIFY(ran);
        QCOMPARE(column(gui, "status"), "✓ ok|✓ ok|✓ ok|✓ ok");
        QCOMPARE(gui.get<QCustomPlot>("runtimeChart")->legend->itemCount(), 2);
    }

    void adviceIsCarriedOutByItsButton()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const auto press = [&](const char *bar, const QString &label) {
            for (QPushButton *button : gui.get<QWidget>(bar)->findChildren<QPushButton *>()) {
                if (button->text() == label && button->isVisible() && button->isEnabled()) {
                    QTest::keyClick(button, Qt::Key_Return);
                    return true;
                }
            }
            return false;
        };
        const auto hasRun = [&](std::size_t runs) {
            return gui.waitFor([&] { return gui.workspace.runs().size() == runs; }) && gui.finish();
        };
        gui.workspace.openAndTry(box.write("k.cl", "kernel void k(global float *x) {\n#ifdef ROOT\n"
                                                   "#define F sqrt(-1 - x[0] * x[0])\n#endif\n"
                                                   "    x[get_global_id(0) + 1] = F;\n}")
                                     .toStdString());
        QVERIFY(gui.waitFor([&] { return gui.label("notice").contains("'F'"); }));
        gui.type("range", "64");
        QVERIFY(press("noticeRemedies", "Define ROOT") && hasRun(1));
        QCOMPARE(q(gui.workspace.scenario().body.defines.at(0).name), "ROOT");
        QCONTAINS(gui.label("summary"), "non-finite-output");
        QVERIFY(press("advice", "Diagnose") && hasRun(2));
        QCONTAINS(gui.label("summary"), "fp-invalid at k.cl:5");

        carryOut(gui.workspace, chooseOption("watchdog", "T"));
        QCOMPARE(gui.window.focusWidget(), gui.get<QLineEdit>("watchdog"));
        carryOut(gui.workspace, tryOption("arg", "absent=1"));
        QVERIFY2(gui.label("notice").startsWith("⚠ arg absent=1: "),
                 qPrintable(gui.label("notice")));
        QCOMPARE(gui.workspace.runs().size(), 2U);
    }

    void remembersTheLastSetUp()
    {
        const Sandbox box;
        {
            WindowFixture gui(box);
            pickScenario(gui, "sieve/fixed");
            gui.type("range", "[1, 85M]");
            gui.type("chunk", "off");
            QVERIFY(gui.window.close());
        }
        const WindowFixture gui(box);
        QCOMPARE(gui.get<QComboBox>("scenarios")->currentText(), "sieve/fixed");
        QCOMPARE(gui.get<QLineEdit>("range")->text(), "[1, 85M]");
        QCOMPARE(gui.get<QLineEdit>("chunk")->text(), "off");
    }
};

QTEST_MAIN(WindowTest)
#include "WindowTest.moc"
