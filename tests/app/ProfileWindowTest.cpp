#include "gui/charts/RunChart.h"
#include "gui/project/SourceEditor.h"
#include "support/WindowFixture.h"

#include <QComboBox>
#include <QPushButton>
#include <QTabWidget>
#include <QTableView>
#include <QToolTip>

using namespace kwb;
using namespace kwb::test;

/// Tests how the window shows a profile and findings beside their source, also after an edit, and
/// the ceilings that a profile measures.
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

    static SourceEditor &shownEditor(const WindowFixture &gui)
    {
        return *static_cast<SourceEditor *>(gui.get<QTabWidget>("files")->currentWidget());
    }

    static void press(WindowFixture &gui, Qt::Key key, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::keyClick(gui.window.windowHandle(), key, modifiers);
    }

    /// Presses F5, and waits for the end of the run that it starts.
    static bool runAgain(WindowFixture &gui)
    {
        const std::size_t before = gui.workspace.runs().size();
        press(gui, Qt::Key_F5);
        return gui.waitFor([&] { return gui.workspace.runs().size() > before; }) && gui.finish();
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
        QCOMPARE(editor.cursorLine(), 5);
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

        press(gui, Qt::Key_Home, Qt::ControlModifier);
        gui.trigger("Results");
        press(gui, Qt::Key_F8);
        QCOMPARE(editor.cursorLine(), 5);
        QCONTAINS(editor.annotation(4), "uncoalesced: ");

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
            reached.insert(editor.cursorLine());
        }
        QCOMPARE(reached, std::set({3, 4, 5}));

        // The cursor does not hide the tint of its line.
        const auto tintWithCursorOn = [&editor](int line) {
            editor.goToLine(line);
            const long row = editor.SendScintilla(SourceEditor::SCI_VISIBLEFROMDOCLINE, 4);
            const int height = editor.textHeight(0);
            return editor.viewport()->grab().toImage().pixelColor(
                editor.viewport()->width() - 20, static_cast<int>(row) * height + height / 2);
        };
        QVERIFY(tintWithCursorOn(1).red() > tintWithCursorOn(1).green());
        QCOMPARE(tintWithCursorOn(5), tintWithCursorOn(1));
    }

    void oneKeyRunsAnEditAndSaysWhatChanged()
    {
        WindowFixture gui(m_box);
        const QString file = m_box.write("shift.cl", "kernel void shift(global int *out)\n{\n"
                                                     "    local int tile[64];\n"
                                                     "    int i = get_local_id(0);\n"
                                                     "    tile[i] = i;\n"
                                                     "    out[i] = tile[63 - i];\n"
                                                     "    out[i] += 1 << i;\n}\n");
        QVERIFY(examine(gui, file, "64", Qt::Key_D));
        auto *findings = gui.get<QListWidget>("findings");
        findings->setCurrentItem(findings->findItems("race", Qt::MatchStartsWith).value(0));
        QTest::keyClick(findings, Qt::Key_Return);
        SourceEditor &editor = editorOf(gui);
        QVERIFY(editor.isVisible() && editor.hasFocus());
        QCOMPARE(editor.cursorLine(), 6);
        QCONTAINS(editor.annotation(4), "race, its other line");
        QVERIFY(gui.get<QWidget>("findingRemedies")->isVisible());
        press(gui, Qt::Key_F8);
        QCOMPARE(editor.cursorLine(), 7);
        press(gui, Qt::Key_F8, Qt::ShiftModifier);
        QCOMPARE(editor.cursorLine(), 6);

        // A source that does not build is not run, and its error is shown.
        editor.insertAt("    barrier(oops);\n", 5, 0);
        press(gui, Qt::Key_F5);
        QVERIFY(gui.waitFor([&] { return gui.label("notice").contains("Not run: shift.cl:6"); }));
        QCOMPARE(gui.workspace.runs().size(), 1);
        QCONTAINS(gui.label("runSourceState"), "edited since run 1");
        QCONTAINS(editor.annotation(6), "race: ");

        editor.setSelection(5, 12, 5, 16);
        editor.replaceSelectedText("CLK_LOCAL_MEM_FENCE");
        gui.type("range", "128");
        const auto stop = connect(&gui.workspace, &Workspace::runningChanged, this,
                                  [&] { gui.workspace.stop(); });
        QVERIFY(runAgain(gui));
        disconnect(stop);
        QCONTAINS(gui.label("findingChanges"), "were not fully checked");
        QVERIFY(!gui.label("findingChanges").contains("gone"));

        QVERIFY(runAgain(gui));
        QCONTAINS(QString(m_box.read("shift.cl")), "barrier(CLK_LOCAL_MEM_FENCE)");
        QCOMPARE(gui.workspace.shownRun()->setup.kind, StudyKind::Diagnose);
        QCOMPARE(gui.workspace.point({0, 0}).n, 64);
        QCONTAINS(gui.label("findingChanges"), "Since run 1:");
        QCONTAINS(gui.label("findingChanges"), "gone, 1 remains, and none is new.");
        QCONTAINS(findings->item(0)->text(), "Remains: shift-out-of-range at shift.cl:8");
        QCOMPARE(findings->findItems("Gone: race at shift.cl:7", Qt::MatchStartsWith).size(), 1);
        QCOMPARE(
            gui.get<QTabWidget>("findingsPane")->tabText(0),
            QString("Findings (%1)")
                .arg(findings->count() - findings->findItems("Gone:", Qt::MatchStartsWith).size()));
        QVERIFY(editor.isVisible() && !gui.workspace.isStale());
        QVERIFY(!gui.get<QLabel>("runSourceState")->isVisible());
    }

    void aStoredFindingShowsTheSourceOfItsRun()
    {
        const Sandbox box;
        const QByteArray header = "float root(int i)\n{\n    return sqrt(40.0f - i);\n}\n";
        box.write("root.h", header);
        const QString file =
            box.write("k.cl", "#include \"root.h\"\nkernel void k(global float *x) "
                              "{ x[get_global_id(0)] = root(get_global_id(0)); }\n");
        {
            WindowFixture earlier(box);
            QVERIFY(examine(earlier, file, "64", Qt::Key_D));
        }
        box.write("root.h", "// Mended.\n" + QByteArray(header).replace("40", "99"));

        // The open kernel has a header of the same name.
        const Sandbox other;
        other.write("root.h", "\n\n// Another header.\n");
        WindowFixture gui(box);
        gui.workspace.open(
            other.write("k.cl", "#include \"root.h\"\nkernel void k() {}").toStdString());
        gui.trigger("History");
        auto *history = gui.get<QAbstractItemView>("history");
        QVERIFY(gui.waitFor([&] { return history->model()->rowCount() == 1; }));
        history->setCurrentIndex(history->model()->index(0, 0));
        emit history->activated(history->currentIndex());
        QVERIFY(gui.waitFor([&] { return gui.workspace.shownRun() != nullptr; }));

        QTRY_COMPARE(shownEditor(gui).text(), header);
        QVERIFY(shownEditor(gui).isVisible() && shownEditor(gui).isReadOnly());
        QCOMPARE(shownEditor(gui).cursorLine(), 3);
        QCONTAINS(shownEditor(gui).annotation(2), "fp-invalid: ");
        QCONTAINS(gui.label("runSourceState"), "The file has been edited since.");

        gui.get<QPushButton>("otherVersion")->click();
        QVERIFY(shownEditor(gui).text().startsWith("// Mended."));
        QCOMPARE(shownEditor(gui).cursorLine(), 4);
        QVERIFY(runAgain(gui));
        QCONTAINS(gui.label("findingChanges"), "2 findings are gone, and none is new.");
    }
};

QTEST_MAIN(ProfileWindowTest)
#include "ProfileWindowTest.moc"
