#include "control/scenario/Corrections.h"
#include "gui/project/ArgumentTable.h"
#include "support/NpyFile.h"
#include "support/WindowFixture.h"

#include <QClipboard>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QSignalSpy>
#include <Qsci/qsciscintilla.h>

using namespace kwb;
using namespace kwb::test;

namespace {

constexpr const char *twoKernels =
    "kernel void fill(global int *a, int k, int n) { a[get_global_id(0)] = k * get_global_id(0); "
    "}\n"
    "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }\n";

/// Waits until the window has finished compiling the source and guessing its arguments.
bool waitUntilIdle(WindowFixture &gui)
{
    QTest::qWait(1);
    return WindowFixture::waitFor([&] { return !gui.workspace.project().isBusy(); });
}

QsciScintilla *editor(const WindowFixture &gui)
{
    return static_cast<QsciScintilla *>(gui.get<QTabWidget>("files")->currentWidget());
}

void answerMessageBox(const WindowFixture &gui, QMessageBox::StandardButton button)
{
    QTRY_VERIFY(gui.window.findChild<QMessageBox *>());
    gui.window.findChild<QMessageBox *>()->button(button)->click();
    QTRY_VERIFY(!gui.window.findChild<QMessageBox *>());
}

/// Opens the Data page, and returns the first value of an element from its table.
QString bufferValue(const WindowFixture &gui, const char *buffer, int index)
{
    gui.trigger("Data");
    auto *field = gui.get<QDoubleSpinBox>("selectedIndex");
    const auto isReady = [&] { return field->isEnabled(); };
    gui.waitFor(isReady);
    QTest::keyClicks(gui.get<QComboBox>("buffer"), buffer);
    gui.waitFor(isReady);
    gui.get<QAbstractButton>("as Table")->click();
    field->setValue(index);
    const auto *table = gui.get<QTableView>("bufferTable");
    gui.waitFor([&] { return table->selectionModel()->hasSelection(); });
    return table->currentIndex().data().toString();
}

} // namespace

/// Tests opening, editing and saving kernels and their arguments in the window.
class EditingTest : public QObject
{
    Q_OBJECT

private slots:
    void aDroppedFileIsGuessedAndRun()
    {
        const Sandbox box;
        WindowFixture gui(box);
        QMimeData dropped;
        dropped.setUrls({QUrl::fromLocalFile(box.write("&lt;é.cl", twoKernels))});
        QDragEnterEvent enter({50, 50}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QDropEvent drop({50, 50}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QCoreApplication::sendEvent(&gui.window, &enter);
        QCoreApplication::sendEvent(&gui.window, &drop);
        QVERIFY(gui.waitFor([&] { return gui.workspace.selection().has_value(); }));
        QCONTAINS(gui.label("description"), "a = int[n], random · k = 1 · n = n");
        QCOMPARE(gui.workspace.point({0, 0}).status, Status::Ok);
        QCOMPARE(gui.settings.value("recent").toStringList(),
                 QStringList{QDir::toNativeSeparators(box.path("&lt;é.cl"))});
    }

    void guessesAreCorrectedViewedAndSaved()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(box.write("k.cl", twoKernels).toStdString());
        gui.trigger("Arguments");
        QVERIFY(waitUntilIdle(gui));
        auto *table = gui.get<QTableWidget>("arguments");
        table->item(1, ArgumentTable::Value)->setText("m");
        QVERIFY(waitUntilIdle(gui));
        QCONTAINS(gui.label("argumentsState"), "unknown name 'm'");
        table->item(1, ArgumentTable::Value)->setText("STEP");
        gui.type("defines", "STEP=3");
        gui.get<QPushButton>("addLaunch")->click();
        QVERIFY(waitUntilIdle(gui));
        QTest::keyClick(gui.get<QComboBox>("kernel"), Qt::Key_Down);
        QVERIFY(waitUntilIdle(gui));
        gui.type("range", "5000");
        QVERIFY(gui.start() && gui.finish());

        QCOMPARE(bufferValue(gui, "a", 1), "6");
        QCOMPARE(bufferValue(gui, "a", 4999), "29994");
        gui.get<QPushButton>("saveBuffer")->click();
        gui.chooseFile(box.path("a.npy"));
        QTRY_COMPARE(gui.label("bufferState"), "Saved.");
        QCOMPARE(itemCountOf(npyOf(box.read("a.npy").toStdString())->shape()), 5000);

        gui.trigger("saveAs");
        gui.chooseFile(box.path("saved"));
        QTRY_VERIFY(!gui.window.isWindowModified());
        Kwb kwb({"run", box.path("saved.toml"), "--device", "cpu", "--expect",
                 "a=" + box.path("a.npy"), "--json"});
        QCOMPARE(kwb.point()["check"].toString(), "passed");
        QCONTAINS(QString(box.read("saved.toml")), "file = \"k.cl\"");
    }

    void anImageIsSetInTheArgumentTable()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const char *code =
            "kernel void k(write_only image2d_t out, sampler_t unused) { write_imagef("
            "out, (int2)(get_global_id(0), get_global_id(1)), 1.0f); }";
        gui.workspace.open(box.write("k.cl", code).toStdString());
        gui.trigger("Arguments");
        QVERIFY(waitUntilIdle(gui));
        auto *table = gui.get<QTableWidget>("arguments");
        QCOMPARE(table->item(0, ArgumentTable::Type)->text(), "2d:rgba-float");
        QCOMPARE(table->item(1, ArgumentTable::Value)->text(), "sampler(nearest, clamp-to-edge)");
        table->item(0, ArgumentTable::Type)->setText("rgb-unorm8");
        QVERIFY(waitUntilIdle(gui));
        QCONTAINS(gui.label("argumentsState"), "Use rgba for three colours");
        table->item(0, ArgumentTable::Type)->setText("r-unorm8");
        table->item(0, ArgumentTable::Count)->setText("16, 8");
        QVERIFY(waitUntilIdle(gui));
        gui.type("range", "8");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(bufferValue(gui, "out", 0), "255");
        QCONTAINS(gui.label("bufferCaption"), "16 x 8, r-unorm8");
    }

    void membersAndNullAreSetInTheTable()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const char *code = R"(typedef struct { global int *out; int value; } Job;
            kernel void k(global const Job *job, global const int *bias)
            { job->out[get_global_id(0)] = bias ? *bias : job->value; })";
        gui.workspace.open(box.write("k.cl", code).toStdString());
        gui.trigger("Arguments");
        QVERIFY(waitUntilIdle(gui));
        auto *table = gui.get<QTableWidget>("arguments");
        QCOMPARE(table->item(1, ArgumentTable::Name)->text(), "job.out");
        QCOMPARE(table->item(2, ArgumentTable::Type)->text(), "int");
        table->item(2, ArgumentTable::Value)->setText("42");
        table->item(3, ArgumentTable::Value)->setText("null");
        QVERIFY(waitUntilIdle(gui));
        QCOMPARE(table->item(3, ArgumentTable::Count)->text(), "");
        gui.type("range", "8");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(bufferValue(gui, "job_out", 7), "42");
    }

    void aVariableIsSetInTheArgumentTable()
    {
        const Sandbox box;
        WindowFixture gui(box);
        box.write("k.cl", "kernel void k(int gain) {}");
        const char *scenario =
            "format = 1\nsource = 'k.cl'\nlaunch = [{ kernel = 'k', args = [1] }]\n"
            "buffers.v = { type = 'int', count = 1, variable = 'ns::gain' }";
        gui.workspace.open(box.write("k.toml", scenario).toStdString());
        gui.trigger("Arguments");
        QVERIFY(waitUntilIdle(gui));
        auto *table = gui.get<QTableWidget>("arguments");
        QCOMPARE(table->item(1, ArgumentTable::Name)->text(), "ns::gain");
        QCOMPARE(table->item(1, ArgumentTable::Fill)->text(), "initial");
        table->item(1, ArgumentTable::Fill)->setText("2 * n");
        QVERIFY(waitUntilIdle(gui));
        QCOMPARE(gui.workspace.project().scenario().body.buffers.at(0).fill.text, "2 * n");
    }

    void pastedSourceGetsItsErrorsMarked()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.trigger("new");
        QGuiApplication::clipboard()->setText(
            "kernel void k(global float *x)\n{\n    x[0] = oops;\n}\n");
        editor(gui)->selectAll();
        editor(gui)->paste();
        QVERIFY(waitUntilIdle(gui));
        QCONTAINS(editor(gui)->annotation(2), "undeclared identifier 'oops'");
        QCONTAINS(gui.get<QAction>("run")->toolTip(), "untitled.cl:3");

        gui.trigger("find");
        gui.type("findText", "OOPS");
        QCOMPARE(editor(gui)->selectedText(), "oops");
        editor(gui)->replaceSelectedText("1");
        gui.type("range", "1");
        QVERIFY(gui.start() && gui.finish());
        QCOMPARE(editor(gui)->annotation(2), "");
        QVERIFY(!gui.label("summary").contains("Stale"));
        editor(gui)->append("\n");
        QTRY_VERIFY(gui.label("summary").contains("Stale"));
    }

    void menuShortcutsDoNotEditTheSource()
    {
        const Sandbox box;
        WindowFixture gui(box);
        gui.workspace.open(box.write("k.cl", twoKernels).toStdString());
        gui.trigger("Source");
        QVERIFY(waitUntilIdle(gui));
        gui.type("range", "1");
        editor(gui)->setFocus();
        const auto press = [&](Qt::Key key) {
            QTest::keyClick(gui.window.windowHandle(), key, Qt::ControlModifier);
        };
        for (const auto &[key, name] :
             {std::pair(Qt::Key_D, "diagnose"), std::pair(Qt::Key_L, "limit")}) {
            auto *action = gui.get<QAction>(name);
            action->disconnect(&gui.window);
            const QSignalSpy triggered(action, &QAction::triggered);
            press(key);
            action->setEnabled(false);
            press(key);
            QCOMPARE(triggered.size(), 1);
            QCOMPARE(editor(gui)->text(), twoKernels);
        }

        QVERIFY(gui.start() && gui.finish());
        gui.get<QLineEdit>("range")->setFocus();
        press(Qt::Key_E);
        QVERIFY(gui.window.findChild<QFileDialog *>());
        gui.chooseFile(box.path("run.csv"));
        QTRY_VERIFY(box.read("run.csv").startsWith("scenario,"));
        QCONTAINS(
            errorOf([&] { gui.workspace.checkOutput(box.path("k.cl").toStdString(), false); }),
            "would be replaced");
    }

    void aDataFileSetsTheGuessedSizes()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const auto writeRows = [&](const QString &name, const std::string &shape) {
            box.write(name, QByteArray::fromStdString(npyFile("'|u1'", shape, "abcdef")));
        };
        writeRows("wide.npy", "(2, 3)");
        writeRows("tall.npy", "(3, 2)");
        gui.workspace.open(box.write("k.cl", "kernel void k(global int *a, int width, int height) "
                                             "{ a[get_global_id(1) * width + get_global_id(0)] = "
                                             "height; }")
                               .toStdString());
        QVERIFY(waitUntilIdle(gui));
        for (const auto &[file, sizes] : {std::pair("@wide.npy", "width = 3 · height = 2"),
                                          std::pair("@tall.npy", "width = 2 · height = 3")}) {
            gui.workspace.project().edit([fill = file](Scenario &scenario, auto &) {
                setArgument(scenario, std::string("a=") + fill);
            });
            QVERIFY(waitUntilIdle(gui));
            QCONTAINS(gui.label("description"), sizes);
        }
    }

    void aBuiltInIsEditedAsACopy()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const std::string original = builtIns().open("sieve/tuned").sources[1].text;
        gui.workspace.open("sieve/tuned");
        editor(gui)->append("// mine\n");
        gui.workspace.open("square/basic");
        answerMessageBox(gui, QMessageBox::Cancel);
        QVERIFY(!gui.window.close());
        answerMessageBox(gui, QMessageBox::Save);
        QTRY_VERIFY(gui.window.findChild<QFileDialog *>());
        gui.chooseFile(box.path("mine.toml"));
        QTRY_VERIFY(!gui.window.isVisible());

        QCOMPARE(builtIns().open("sieve/tuned").sources[1].text, original);
        QVERIFY(box.read("tuned_cpu.cl").endsWith("// mine\n"));
        QVERIFY(!box.read("dialect.h").isEmpty());
        QCONTAINS(QString(box.read("mine.toml")), "# wheel.h's SIEVER_PADDING\n");
        SKIP_IF_LOOPS_ARE_LIMITED();
        Kwb kwb({"run", box.path("mine.toml"), "--device", "cpu", "--range", "1e6", "--json"});
        QCOMPARE(kwb.point()["results"]["primes"].toInt(), 78'498);
    }

    void externalEditsAreNoticedAndSavingKeepsTheEncoding()
    {
        const Sandbox box;
        WindowFixture gui(box);
        const QByteArray start = QByteArray("\xef\xbb\xbf// caf\xe9\r\n") + twoKernels;
        gui.workspace.open(box.write("k.cl", start).toStdString());
        gui.trigger("Source");
        box.write("k.cl", start + "// theirs");
        QTRY_VERIFY(editor(gui)->text().endsWith("// theirs"));

        editor(gui)->append(", mine");
        box.write("k.cl", start + "// theirs again");
        QTRY_VERIFY(gui.get<QLabel>("conflict")->isVisible());
        gui.trigger("save");
        QCONTAINS(gui.label("notice"), "changed by another program");
        gui.get<QPushButton>("keepMine")->click();
        gui.trigger("save");
        QCOMPARE(box.read("k.cl"), start + "// theirs, mine");

        box.write("k.cl", QByteArray("\1\0\2", 3));
        QTRY_VERIFY(gui.label("sourceState").contains("not a text file"));
    }
};

QTEST_MAIN(EditingTest)
#include "EditingTest.moc"
