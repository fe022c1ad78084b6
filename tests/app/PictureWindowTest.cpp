#include "gui/buffers/BufferPlots.h"
#include "gui/buffers/PictureView.h"
#include "support/WindowFixture.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QPushButton>
#include <QSignalSpy>
#include <QTableView>
#include <QToolButton>

using namespace kwb;
using namespace kwb::test;

namespace {

/// Runs a kernel 'k' in a scenario, and opens the Data page on the result.
bool showData(const Sandbox &box, WindowFixture &gui, const char *code, const QByteArray &scenario)
{
    box.write("k.cl", code);
    gui.workspace.open(
        box.write("k.toml", "format = 1\nsource = 'k.cl'\n" + scenario).toStdString());
    if (!gui.start() || !gui.finish())
        return false;
    gui.trigger("Data");
    return gui.waitFor([&] { return gui.get<QDoubleSpinBox>("selectedIndex")->isEnabled(); });
}

/// Waits until a label has the text.
bool comesToSay(const WindowFixture &gui, const char *label, const QString &text)
{
    if (QTest::qWaitFor([&] { return gui.label(label).contains(text); }, 60'000))
        return true;
    qWarning() << label << "says" << gui.label(label) << gui.label("bufferState");
    return false;
}

QString flawCount(const WindowFixture &gui, const char *button)
{
    return gui.get<QToolButton>(button)->text().section(' ', 0, 0);
}

} // namespace

/// Tests the Data page.
class PictureWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void aCommandIsAllowedAndAPictureIsShownAndSaved()
    {
        const Sandbox box;
        QImage picture(30, 20, QImage::Format_RGBA8888);
        for (int i = 0; i < 600; ++i)
            picture.setPixel(i % 30, i / 30, qRgb(8 * (i % 30), i / 3, 99));
        QVERIFY(picture.save(box.path("in.png")));
        box.write("k.cl", "__kernel void copy(__global const uchar4 *in, __global uchar4 *out)\n"
                          "{ out[get_global_id(0)] = in[get_global_id(0)]; }");
        box.write("reference.sh", "echo >>runs; cp \"$1/in.npy\" \"$1/out.expected.npy\"");
        const QString scenario =
            box.write("k.toml", "format = 1\nsource = 'k.cl'\nrange = '600'\n"
                                "buffers.in = { type = 'uchar4', fill = '@in.png' }\n"
                                "buffers.out = { type = 'uchar4', count = 'n' }\n"
                                "launch = [{ kernel = 'copy', local = 8, args = ['in', 'out'] }]\n"
                                "check = [{ reference = 'command', command = 'sh reference.sh' }]");
        WindowFixture gui(box);
        QString notice;
        connect(&gui.workspace, &Workspace::notice,
                [&](Severity, const QString &text) { notice = text; });
        gui.workspace.open(scenario.toStdString());
        gui.trigger("Arguments");
        QVERIFY(gui.waitFor([&] { return gui.label("argumentsState").contains("Ready"); }));
        gui.trigger("run");
        QVERIFY(gui.waitFor([&] { return notice.contains("sh reference.sh"); }));
        QVERIFY(gui.workspace.runs().empty() && !QFileInfo::exists(box.path("runs")));

        gui.trigger("Arguments");
        QVERIFY(gui.get<QPushButton>("allowCommand")->isVisible());
        gui.get<QPushButton>("allowCommand")->click();
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(gui.workspace.point({0, 0}).check, Verdict::Passed);

        gui.trigger("Data");
        auto *view = gui.get<PictureView>("bufferPicture");
        QVERIFY(gui.waitFor([&] { return !view->image().isNull(); }));
        QCOMPARE(view->image().convertToFormat(picture.format()), picture);
        QTest::mouseClick(view, Qt::LeftButton);
        QVERIFY(gui.get<QDoubleSpinBox>("selectedIndex")->value() > 250);
        gui.get<QPushButton>("saveBuffer")->click();
        gui.chooseFile(box.path("out"));
        QVERIFY(gui.waitFor([&] { return QFileInfo::exists(box.path("out.png")); }));
        QCOMPARE(QImage(box.path("out.png")).convertToFormat(picture.format()), picture);

        gui.workspace.rerun(0);
        QVERIFY(gui.waitFor([&] { return gui.workspace.runs().size() == 2; }) && gui.finish());
        QCOMPARE(box.read("runs"), "\n\n");
    }

    void aKernelOpenedWithAPictureShowsInputBesideOutput()
    {
        const Sandbox box;
        QImage picture(40, 24, QImage::Format_RGB32);
        picture.fill(qRgb(10, 20, 30));
        QVERIFY(picture.save(box.path("in.png")));
        const QString kernel = box.write("k.cl", R"(
            kernel void invert(global uchar4 *out, global const uchar4 *in, int width, int height) {
                int x = get_global_id(0), y = get_global_id(1);
                if (x < width && y < height)
                    out[y * width + x] = (uchar4)((uchar)255 - in[y * width + x].xyz, 255);
            })");
        WindowFixture gui(box);
        gui.workspace.openAndTry(QStringList{box.path("in.png"), kernel});
        auto *output = gui.get<PictureView>("bufferPicture");
        auto *input = gui.get<PictureView>("besidePicture");
        QVERIFY(gui.waitFor([&] { return !output->image().isNull() && !input->image().isNull(); }));
        QCOMPARE(output->image().size(), picture.size());
        QCOMPARE(output->image().pixel(39, 23), qRgb(245, 235, 225));
        QCOMPARE(gui.label("noFlaws"), "Every element was written.");

        // The panes share their selection and their zoom.
        QTest::keyClick(output, Qt::Key_Home);
        QTest::keyClick(output, Qt::Key_Down);
        QVERIFY(comesToSay(gui, "bufferValue", "out[40] at (0, 1) = 245, 235, 225, 255"));
        QVERIFY(comesToSay(gui, "besideValue", "in[40] at (0, 1) = 10, 20, 30, 255"));
        QTest::keyClick(output, Qt::Key_Plus);
        QTRY_VERIFY(input->image().width() < 30);

        picture.fill(Qt::white);
        QVERIFY(picture.save(box.path("white.png")));
        gui.get<QPushButton>("loadInput")->click();
        gui.chooseFile(box.path("white.png"));
        QVERIFY(gui.waitFor([&] {
            return !output->image().isNull() && output->image().pixel(0, 0) == qRgb(0, 0, 0);
        }));
    }

    void singleFlawsAreSeenFromAfarAndLeadToTheirLine()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const char *code = R"(kernel void k(global float *out) {
            int x = get_global_id(0), y = get_global_id(1);
            if (x != 1501 || y != 1003)
                out[y * 2048 + 2047 - x] = x == 333 && y == 77 ? NAN : x / 1024;
        })";
        QVERIFY(showData(
            box, gui, code,
            "range = '1'\nbuffers.out = { type = 'float', count = '2048 * 1024' }\n"
            "launch = [{ kernel = 'k', global = [2048, 1024], local = [8, 8], args = ['out'] }]"));
        // Half of the elements are written with the 0 that they held before.
        QCOMPARE(flawCount(gui, "flaw NaN"), "1");
        QCOMPARE(flawCount(gui, "flaw never written"), "1");
        auto *view = gui.get<PictureView>("bufferPicture");
        QTRY_COMPARE(view->markPositions().size(), 2);
        QVERIFY(view->image().width() < 2048);

        QTest::mouseClick(view, Qt::LeftButton, {},
                          view->markPositions()[1].toPoint() + QPoint(3, 2));
        QVERIFY(comesToSay(gui, "writer", "at (546, 1003): No work-item writes it."));
        QVERIFY(comesToSay(gui, "bufferValue", "= 0 (never written)"));
        QTest::keyClick(view, Qt::Key_N);
        QVERIFY(comesToSay(
            gui, "writer",
            "out[159,410] at (1714, 77) was written by work-item (333, 77) of 'k', at line 4."));

        // A NaN stands in a lane of its own, and never among the numbers.
        gui.get<QToolButton>("as Curve")->click();
        auto *curve = dynamic_cast<CurvePlot *>(gui.get<QCustomPlot>("bufferCurve"));
        QTRY_COMPARE(curve->offScale().keysIn("NaN").size(), 1);
        QVERIFY(std::abs(curve->offScale().keysIn("NaN")[0] - 159'410) < 2048);
        QCOMPARE(curve->graphCount(), 1);
        for (const QCPGraphData &drawn : *curve->graph()->data())
            QVERIFY(drawn.value == 0 || drawn.value == 1);

        gui.get<QToolButton>("as Histogram")->click();
        auto *histogram = gui.get<QCustomPlot>("bufferHistogram");
        QTRY_VERIFY(histogram->plottableCount() > 0);
        const auto bars = qobject_cast<QCPBars *>(histogram->plottable(0))->data();
        QCOMPARE(bars->size(), 2);
        QCOMPARE(bars->at(0)->value + bars->at(1)->value, 2048.0 * 1024 - 1);

        const QSignalSpy requests(&gui.workspace, &Workspace::sourceRequested);
        QTest::keyClick(histogram, Qt::Key_Return);
        QCOMPARE(requests.size(), 1);
        QCOMPARE(requests[0][1].toInt(), 4);
    }

    void wrongValuesAreShownAndAGuessIsCalledAGuess()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const char *code = R"(
            kernel void k(global int *out) {
                int i = get_group_id(0) * 8 + get_local_id(0);
                if (i == 21 || i == 50)
                    out[i] += 7;
                else
                    out[i] += i % 2;
            }
            kernel void right(global int *out) { out[get_global_id(0)] += get_global_id(0) % 2; })";
        QVERIFY(showData(box, gui, code,
                         "range = '64'\nbuffers.out = { type = 'int', count = 'n' }\n"
                         "launch = [{ kernel = 'k', local = 8, args = ['out'] }]\n"
                         "check = [{ reference = 'kernel', kernel = 'right' }]"));
        QCOMPARE(flawCount(gui, "flaw wrong"), "2");
        // An element to which 0 is added keeps its value, but has been written.
        QCOMPARE(flawCount(gui, "flaw never written"), "0");
        QVERIFY(comesToSay(gui, "bufferValue", "out[21] = 7 (wrong). Expected: 1"));
        gui.get<QToolButton>("flaw wrong")->click();
        QVERIFY(
            comesToSay(gui, "writer",
                       "out[50] was written by work-group 6 of 'k'. Work-item 50 is only a guess"));

        gui.get<QToolButton>("as Table")->click();
        QTest::keyClicks(gui.get<QComboBox>("beside"), "out as expected");
        QVERIFY(comesToSay(gui, "besideValue", "out[50] = 0"));
        auto *table = gui.get<QTableView>("bufferTable");
        QTRY_COMPARE(table->currentIndex().siblingAtColumn(1).data().toString(), "wrong");
        QTest::keyClick(table, Qt::Key_End);
        QVERIFY(comesToSay(gui, "bufferValue", "out[63] = 1"));
        emit gui.workspace.elementRequested("out", 2);
        QVERIFY(comesToSay(gui, "bufferValue", "out[2] = 0"));
    }

    void theSievesListIsChosenShownAndSaved()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open("sieve/tuned");
        gui.trigger("Arguments");
        QVERIFY(gui.waitFor([&] { return gui.label("argumentsState").contains("Ready"); }));
        // Windows of 2,310 numbers leave those from 4,710 to 5,090 to the third step.
        for (const auto &[name, value] :
             {std::pair{"FROM", "90"}, {"LIST", "1"}, {"WINDOW_TURNS", "1"}}) {
            auto *names = gui.get<QComboBox>("valueName");
            names->setCurrentText(name);
            emit names->activated(names->currentIndex());
            gui.type("namedValue", value);
        }
        gui.type("range", "5000");
        QVERIFY(gui.start() && gui.finish());
        gui.trigger("Data");
        QVERIFY(comesToSay(gui, "bufferCaption", "<b>list</b>: 45 ulong"));
        QVERIFY(comesToSay(gui, "bufferState", "the whole list, of 656 elements"));
        QTest::keyClick(gui.get<QTableView>("bufferTable"), Qt::Key_End);
        QVERIFY(comesToSay(gui, "bufferValue", "list[44] = 5087"));

        auto *save = gui.get<QPushButton>("saveBuffer");
        // The button is pressed before the first step's primes have arrived.
        save->click();
        auto *dialog = gui.window.findChildren<QFileDialog *>().last();
        connect(dialog, &QDialog::finished, save, &QPushButton::click, Qt::QueuedConnection);
        gui.chooseFile(box.path("cut.bin"));
        QVERIFY(comesToSay(gui, "bufferState", "holds the list whole up to the element 2399."));
        QCOMPARE(box.read("cut.first-333-of-656.bin").size(), 333 * 8);
        QTest::keyClick(gui.get<QTableView>("bufferTable"), Qt::Key_Home);
        QVERIFY(comesToSay(gui, "bufferValue", "list[0] = 4721"));

        save->click();
        gui.chooseFile(box.path("primes.bin"));
        QVERIFY(comesToSay(gui, "bufferState", "Saved."));
        QCOMPARE(box.read("primes.bin").size(), 656 * 8);
        QCOMPARE(box.read("primes.bin")[0], char{97});
    }
};

QTEST_MAIN(PictureWindowTest)
#include "PictureWindowTest.moc"
