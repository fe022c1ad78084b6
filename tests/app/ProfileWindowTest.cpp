#include "gui/charts/RunChart.h"
#include "gui/project/SourceEditor.h"
#include "support/WindowFixture.h"

#include <QComboBox>
#include <QTableView>
#include <QToolTip>

using namespace kwb;
using namespace kwb::test;

/// Tests a profile and a finding's trail in the window, and the ceilings that a profile measures.
class ProfileWindowTest : public QObject
{
    Q_OBJECT

    static constexpr const char *transpose =
        "__kernel void transpose(__global const float *in, __global float *out, int n)\n"
        "{\n"
        "    int i = get_global_id(0);\n"
        "    float value = 0.5f * in[i];\n"
        "    out[i % 64 * (n / 64) + i / 64] = value;\n"
        "}\n";

    /// Opens a kernel file at one size, presses Ctrl and `key`, and waits for the run to end.
    static bool examine(WindowFixture &gui, const QString &file, const char *n, Qt::Key key)
    {
        if (!file.isEmpty())
            gui.workspace.open(file.toStdString());
        if (!gui.waitFor([&] { return !gui.workspace.project().isBusy(); }))
            return false;
        gui.type("range", n);
        const std::size_t before = gui.workspace.runs().size();
        QTest::keyClick(&gui.window, key, Qt::ControlModifier);
        return gui.waitFor([&] { return gui.workspace.runs().size() > before; }) && gui.finish();
    }

    static SourceEditor &editorOf(const WindowFixture &gui)
    {
        return *static_cast<SourceEditor *>(gui.get<QsciScintilla>("editor"));
    }

    static QString marginAt(const SourceEditor &editor, int line)
    {
        QByteArray text(editor.SendScintilla(SourceEditor::SCI_MARGINGETTEXT, line - 1), '\0');
        editor.SendScintilla(SourceEditor::SCI_MARGINGETTEXT, line - 1,
                             static_cast<void *>(text.data()));
        return text.trimmed();
    }

    static int cursorLine(const SourceEditor &editor)
    {
        int line = 0;
        int column = 0;
        editor.getCursorPosition(&line, &column);
        return line + 1;
    }

    Sandbox m_box; ///< shared, so that the ceilings are measured once

private slots:
    void stoppingWhileTheCeilingsAreMeasuredEndsTheRun()
    {
        WindowFixture gui(m_box);
        connect(&gui.workspace, &Workspace::progressed, this, [&](const StudyProgress &progress) {
            if (progress.step.find("ceilings") != std::string::npos)
                gui.trigger("stop");
        });
        QVERIFY(examine(gui, m_box.write("transpose.cl", transpose), "4096", Qt::Key_P));
        const Series &series = gui.workspace.shownRun()->series.at(0);
        QVERIFY(!series.peaks.gigaflops);
        QCOMPARE(series.points.at(0).status, Status::Cancelled);
        QVERIFY(gui.get<QAction>("profile")->isEnabled());
    }

    void aProfileShowsItsLinesAndLeadsToTheSource()
    {
        WindowFixture gui(m_box);
        QVERIFY(examine(gui, m_box.write("transpose.cl", transpose), "4096", Qt::Key_P));
        const Point point = gui.workspace.shownRun()->series[0].points.at(0);
        QVERIFY2(point.profile, point.findings.empty() ? "" : point.findings[0].message.c_str());
        QCONTAINS(gui.label("summary"), "transpose.cl:5: ");
        QCONTAINS(gui.label("summary"), "of the peak");
        QCONTAINS(gui.label("profileRemarks"), "counts, not times");

        auto *table = gui.get<QTableView>("profileLines");
        QVERIFY(table->isVisible() && !gui.get<QTableView>("results")->isVisible());
        QCOMPARE(table->model()->rowCount(), std::ssize(point.lines));
        QVERIFY(gui.window.minimumSizeHint().height() <= 690); // It fits a screen of 1280 x 720.
        const QModelIndex busiest = table->model()->index(0, 1);
        QCOMPARE(busiest.data(), "5");
        QCOMPARE(busiest.siblingAtColumn(3).data(), "4,096");

        QCOMPARE(gui.get<QComboBox>("chartKind")->currentText(), "Roofline");
        const Peaks peaks = gui.workspace.shownRun()->series[0].peaks;
        const auto *chart = gui.get<QCustomPlot>("rooflineChart");
        QVERIFY(gui.waitFor([&] { return chart->graphCount() >= 2; }));
        QCOMPARE(chart->graph(0)->dataMainKey(0), 1.0 / 8); // one product, one load and one store
        QCOMPARE(chart->graph(1)->dataMainValue(1), peaks.gigaflops.value());

        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(busiest).center());
        SourceEditor &editor = editorOf(gui);
        QVERIFY(editor.isVisible());
        QCOMPARE(cursorLine(editor), 5);
        const auto fifth = std::ranges::find(point.lines, 5, &LineProfile::line);
        const QString share = QString("%1%").arg(std::lround(fifth->sharePercent));
        QCOMPARE(marginAt(editor, 5), share);
        QCOMPARE(marginAt(editor, 2), "");
        QCONTAINS(gui.label("heatLegend"), "not a share of time");
        const QPoint inMargin(editor.marginWidth(0) + editor.marginWidth(1) + 3,
                              9 * editor.textHeight(0) / 2);
        QHelpEvent hover(QEvent::ToolTip, inMargin, editor.mapToGlobal(inMargin));
        QCoreApplication::sendEvent(editor.viewport(), &hover);
        QCONTAINS(QToolTip::text(), "Counts of line 5");

        // The counts move with their lines, and are marked as stale.
        editor.setCursorPosition(1, 1);
        QTest::keyClick(&editor, Qt::Key_Return);
        QCOMPARE(marginAt(editor, 6), '(' + share + ')');
        QVERIFY(gui.waitFor([&] {
            return !gui.workspace.project().isBusy() && gui.label("heatLegend").contains("Stale");
        }));
        QCOMPARE(marginAt(editor, 6), '(' + share + ')');

        // A second profile counts the edited source, and finds the ceilings in the history.
        QVERIFY(examine(gui, "", "4096", Qt::Key_P));
        QCOMPARE(marginAt(editor, 6), share);
        QCOMPARE(gui.workspace.shownRun()->series[0].peaks.gigaflops, peaks.gigaflops);

        QVERIFY(gui.start() && gui.finish());
        QVERIFY(!table->isVisible() && gui.get<QTableView>("results")->isVisible());
        QCOMPARE(gui.get<QComboBox>("chartKind")->currentText(), "Time");
        QCOMPARE(editor.marginWidth(2), 0);
    }

    void kernelsWithoutSinglePrecisionAreOnTheRooflineToo()
    {
        WindowFixture gui(m_box);
        const auto *chart = gui.get<QCustomPlot>("rooflineChart");
        QVERIFY(examine(
            gui,
            m_box.write("i.cl", "__kernel void k(__global int *x) { x[get_global_id(0)] ^= 5; }"),
            "4096", Qt::Key_P));
        QVERIFY(gui.waitFor([&] { return chart->graphCount() >= 2; }));
        QCONTAINS(chart->yAxis->label(), "integer operations");
        QVERIFY(chart->graph(0)->dataMainKey(0) > 0);

        if (!gui.workspace.devices().at(0).hasDouble)
            QSKIP("The device has no double precision.");
        QVERIFY(examine(
            gui,
            m_box.write("d.cl",
                        "__kernel void k(__global double *x) { x[get_global_id(0)] *= 3; }"),
            "4096", Qt::Key_P));
        QVERIFY(gui.waitFor([&] { return chart->yAxis->label().startsWith("GFLOP/s"); }));
        QCOMPARE(chart->graph(0)->dataMainKey(0), 1.0 / 16);
        QCOMPARE(chart->graph(2)->dataMainValue(1),
                 gui.workspace.shownRun()->series[0].peaks.doubleGigaflops.value());
    }

    void aTrailLeadsToEachOfItsLines()
    {
        WindowFixture gui(m_box);
        QVERIFY(examine(gui,
                        m_box.write("root.cl", "__kernel void root(__global float *out)\n{\n"
                                               "    int i = get_global_id(0);\n"
                                               "    float x = 40 - i;\n"
                                               "    out[i] = sqrt(x);\n}\n"),
                        "64", Qt::Key_D));
        auto *findings = gui.get<QListWidget>("findings");
        QVERIFY(gui.waitFor([&] { return findings->count() > 0; }));
        QCONTAINS(findings->item(0)->text(), "root.cl:4: x = -1");
        SourceEditor &editor = editorOf(gui);
        QCOMPARE(editor.annotation(3), "work-item 41: x = -1");

        // Clicks down the card's left edge reach each line of the trail.
        std::set<int> reached;
        const QRect card = findings->visualItemRect(findings->item(0));
        for (int y = card.top() + 1; y < card.bottom(); y += 4) {
            gui.trigger("Results");
            QTest::mouseClick(findings->viewport(), Qt::LeftButton, {}, {card.left() + 14, y});
            reached.insert(cursorLine(editor));
        }
        QCOMPARE(reached, std::set({3, 4, 5}));
    }
};

QTEST_MAIN(ProfileWindowTest)
#include "ProfileWindowTest.moc"
