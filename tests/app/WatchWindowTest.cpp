#include "control/watch/SourceOrigins.h"
#include "gui/watch/LaunchSpans.h"
#include "support/WindowFixture.h"

#include <QCheckBox>
#include <QClipboard>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableView>

using namespace kwb;
using namespace kwb::test;

namespace {

/// The main window, with Watch a Program open and its fields filled in.
struct WatchFixture : WindowFixture {
    WatchFixture(const Sandbox &box, const QString &command) : WindowFixture(box)
    {
        trigger("watch");
        type("watch-command", command);
        type("watch-folder", box.path());
        type("watch-out", "caught");
    }

    QString output() const { return get<QPlainTextEdit>("programOutput")->toPlainText(); }

    bool watchToTheEnd() const
    {
        trigger("startProgram");
        return waitFor([this] { return get<QAction>("startProgram")->isEnabled(); });
    }

    /// Presses a button of the question that is open.
    void answer(const QString &text) const
    {
        for (QAbstractButton *button : window.findChildren<QMessageBox *>().last()->buttons()) {
            if (button->text().remove('&') == text)
                button->click();
        }
        QTest::qWait(1);
    }
};

} // namespace

/// Tests the window's Watch a Program.
class WatchWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void aCatchIsOneClickFromItsLine()
    {
        const Sandbox box;
        WatchFixture gui(box, "'" KWB_SIMULATION "' 1 50 4096 mistakes");
        gui.type("watch-watchdog", "off");
        QVERIFY(gui.watchToTheEnd());
        QCONTAINS(gui.label("watchSummary"), "exited with status 3. 50 launches of 1 kernel");
        QCONTAINS(gui.label("watchSummary"), "1 launch went wrong");
        QCONTAINS(gui.output(), "first value 50");
        QCONTAINS(gui.label("watchFindings"), "CL_INVALID_ARG_SIZE");
        QCONTAINS(gui.label("catch"), "Launch 41 of 'advance'");

        auto *kernels = gui.get<QTableView>("watchedKernels");
        kernels->selectRow(0);
        QTest::keyClick(kernels, Qt::Key_C, Qt::ControlModifier);
        QCONTAINS(QGuiApplication::clipboard()->text(), "longest_ms\nadvance\tOpenCL\t50\t");

        // A program that cannot be started leaves the last one's results whole.
        gui.type("watch-command", "./absent");
        gui.type("watch-out", "elsewhere");
        QVERIFY(gui.watchToTheEnd());
        for (const auto &[file, part] :
             {std::pair("launches.csv", "\nadvance,opencl,"), std::pair("trace.json", "advance"),
              std::pair("report.json", "non-finite"), std::pair("output.txt", "first value")}) {
            gui.trigger(file);
            gui.chooseFile(box.path(file));
            QVERIFY(gui.waitFor([&] { return gui.get<QAction>("startProgram")->isEnabled(); }));
            QCONTAINS(QString(box.read(file)), part);
        }
        QCOMPARE(box.read("launches.csv").count('\n'), 51);

        gui.get<QPushButton>("openCapture")->click();
        QVERIFY(gui.waitFor([&] { return gui.workspace.shownRun() != nullptr; }) && gui.finish());
        QCONTAINS(gui.workspace.project().target(), box.path("caught"));
        const Finding finding = gui.workspace.point({0, 0}).findings.at(0);
        QCOMPARE(q(finding.kind), "fp-invalid");
        QCOMPARE(finding.line.value_or(0), 5);
    }

    void aMendGoesBackToTheUsersFile()
    {
        const Sandbox box;
        WatchFixture gui(box, "'" KWB_SIMULATION "' 1");
        const QByteArray program = QByteArray::fromStdString(readText(KWB_SIMULATION_SOURCE));
        box.write("host.cpp", program);
        gui.type("watch-watchdog", "off");
        QVERIFY(gui.watchToTheEnd());
        gui.get<QPushButton>("firstStep")->click();
        QVERIFY(gui.waitFor([&] { return gui.label("mendState").contains("a copy of host.cpp"); }));
        QVERIFY(gui.waitFor([&] { return gui.workspace.shownRun() != nullptr; }) && gui.finish());

        Project &project = gui.workspace.project();
        const Document copy = project.documents().all().at(0);
        project.editSource(copy.path, q(copy.bytes).replace("sqrt(-", "sqrt(").toStdString());
        auto *save = gui.get<QPushButton>("saveMend");
        QCOMPARE(save->text(), "Save to host.cpp");
        save->click();
        QCOMPARE(box.read("host.cpp"), QByteArray(program).replace("sqrt(-", "sqrt("));

        // The first capture stays, so the next watch needs a folder of its own.
        gui.get<QPushButton>("watchAgain")->click();
        QCONTAINS(gui.label("watchSummary"), "is running");
        QCOMPARE(gui.get<QLineEdit>("watch-out")->text(), box.path("caught-2"));
        QVERIFY(gui.waitFor([&] { return gui.get<QAction>("startProgram")->isEnabled(); }));
    }

    void onlyEditsThatFitAreCarriedBack()
    {
        const Sandbox box;
        const std::string kernel = "kernel void k(global int *out) { out[0] = 1; }\n";
        const std::string mended = "kernel void k(global int *out) { out[0] = 2; }\n";
        const std::string prelude = "#define N 4\n";
        box.write("k.cl", kernel.c_str());
        box.write("other.cl", mended.c_str());
        std::vector<SourceOrigin> origins =
            findOrigins({{"copy.cl", prelude + kernel}}, {box.path().toStdString()});
        QCOMPARE(std::ssize(origins), 1);
        QVERIFY(!origins[0].fileTextFor("#define N 5\n" + mended));
        origins[0].save(prelude + mended);
        QCOMPARE(box.read("k.cl").toStdString(), mended);

        box.write("k.cl", (mended + "// Written in another editor.").c_str());
        QCONTAINS(errorOf([&] { origins[0].save(prelude + kernel); }), "has changed since");
        QVERIFY(box.read("k.cl").endsWith("another editor."));
    }

    void fieldsBecomeACommandOrAMessage()
    {
        const Sandbox box;
        box.write("a b.dat", "");
        {
            WatchFixture gui(box, "N=1 ./<b>absent");
            const auto *notice = gui.get<QWidget>("watchWindow")->findChild<QLabel *>("notice");
            QCONTAINS(gui.label("watch-commandHint"), "no shell runs it");
            gui.type("watch-command", "./absent -n *.dat");
            gui.type("watch-max-size", "much");
            gui.trigger("startProgram");
            QCONTAINS(notice->text(), "Not started. Size limit: 'much'");
            gui.type("watch-max-size", "1GiB");
            QCOMPARE(gui.get<QAction>("watchOptions")->iconText(), "Options: 2 changed");
            gui.trigger("startProgram");
            QCONTAINS(notice->text(), "cannot start './absent'");

            gui.get<QCheckBox>("catch-crash")->click();
            gui.type("watch-kernel", "k");
            gui.type("watch-launch", "7");
            gui.trigger("copyWatchCommand");
            QCOMPARE(QGuiApplication::clipboard()->text(),
                     QString("cd %1 && kwb watch --on non-finite,timeout --kernel k --launch 7 "
                             "--out %1/caught --max-size 1GiB -- ./absent -n 'a b.dat'")
                         .arg(QDir::cleanPath(box.path())));
        }
        const WindowFixture again(box);
        again.trigger("watch");
        QCOMPARE(again.get<QLineEdit>("watch-command")->text(), "./absent -n *.dat");
        QCONTAINS(again.label("watchSummary"), "press Start");
    }

    void closingAsksAndASecondStopKills()
    {
        const Sandbox box;
        WatchFixture gui(box, "sh -c 'trap \"\" TERM; seq 100000; echo ready; exec sleep 600'");
        gui.trigger("startProgram");
        QVERIFY(gui.waitFor([&] { return gui.output().endsWith("\n100000\nready\n"); }));
        QVERIFY(gui.output().size() < 40'000);

        QVERIFY(!gui.window.close());
        gui.answer("Cancel");
        QCONTAINS(gui.label("watchSummary"), "sh is running");
        QVERIFY(!gui.window.close());
        gui.answer("Stop It");
        QCONTAINS(gui.label("watchSummary"), "has been asked to end");
        QVERIFY(gui.window.isVisible());
        gui.trigger("stopProgram");
        QVERIFY(gui.waitFor([&] { return !gui.window.isVisible(); }));
        QCONTAINS(gui.label("watchSummary"), "was ended by SIGKILL");
    }

    void aMillionLaunchesBecomeFewSpans()
    {
        const Sandbox box;
        WatchReport report;
        report.kernelIndex("even", Api::OpenCl);
        report.kernelIndex("odd", Api::OpenCl);
        LaunchLog log(box.path("launches").toStdString());
        LaunchSpans spans;
        for (int i = 0; i < 1'000'000; ++i) {
            log.add({i * std::int64_t{1000}, 300, 1, i % 2, i % 30});
            if (i % 100'000 == 99'999)
                spans.readNew(log, report);
        }
        std::int64_t count = 0;
        LaunchSpans::Span sum;
        for (const auto &[track, each] : spans.tracks()) {
            count += std::ssize(each);
            for (const LaunchSpans::Span &span : each) {
                sum.launches += span.launches;
                sum.busy += span.busy;
            }
        }
        QCOMPARE(sum.launches, 1'000'000);
        QCOMPARE(sum.busy, 300'000'000);
        QCOMPARE(spans.whole().end, 999'999'300);
        QVERIFY(count > LaunchSpans::maxSpans / 4 && count <= LaunchSpans::maxSpans + 30);
        QCOMPARE(std::ssize(spans.lanes()), LaunchSpans::maxLanes);
        QVERIFY(spans.hasSharedLane());
    }
};

QTEST_MAIN(WatchWindowTest)
#include "WatchWindowTest.moc"
