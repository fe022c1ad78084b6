#include "support/DeviceFixture.h"

#include <QDir>
#include <QJsonDocument>
#include <QProcess>

#include <csignal>

using namespace kwb;
using namespace kwb::test;

/// Tests `kwb watch` on the host programs of tests/watch.
class WatchTest : public DeviceFixture
{
    Q_OBJECT

    static QString host(const QString &name)
    {
        return QCoreApplication::applicationDirPath() + "/kwb-host-" + name;
    }

    QString simulation() const
    {
        return m_api == Api::Cuda ? m_programs.path("simulation") : host("Simulation");
    }

    /// Starts `kwb watch`, with the capture and the report in the test's folder.
    std::unique_ptr<Kwb> watch(const QStringList &command, const QStringList &options = {},
                               const QStringList &environment = {}) const
    {
        return std::make_unique<Kwb>(
            QStringList{"watch", "--out", capture(), "--report", m_box->path("report.json")} +
                (options.contains("--watchdog") ? options
                                                : options + QStringList{"--watchdog", "20s"}) +
                QStringList{"--"} + command,
            environment + QStringList{"TMPDIR=" + m_box->path()});
    }

    QString capture() const { return m_box->path("bad"); }
    QJsonObject report() const
    {
        return QJsonDocument::fromJson(m_box->read("report.json")).object();
    }

    /// The report's captures, as in "crash advance 41".
    QString captures() const
    {
        QStringList all;
        for (const QJsonValue each : report().value("captures").toArray())
            all << QString("%1 %2 %3")
                       .arg(each["reason"].toString(), each["kernel"].toString())
                       .arg(each["launch"].toInt());
        return all.join(", ");
    }

    /// Runs a command on the capture, and returns each finding as in "fp-invalid:5".
    QString findingsOf(const QString &command, const QStringList &options = {}) const
    {
        Kwb kwb(QStringList{command, capture(), "--device", m_device, "--json"} + options);
        QStringList all{kwb.statuses()};
        for (const QJsonValue each : kwb.point()["findings"].toArray())
            all << each["kind"].toString() + ':' + QString::number(each["line"].toInt());
        return all.join(' ');
    }

    bool hasTemporaryFiles() const
    {
        return !QDir(m_box->path()).entryList({"kwb-watch-*"}).empty();
    }

    Sandbox m_programs;
    std::unique_ptr<Sandbox> m_box;

private slots:
    void initTestCase()
    {
        if (m_api != Api::Cuda)
            return;
        const QString folder = qEnvironmentVariable("KWB_TEST_SUPPORT") + "/../watch/";
        for (const QString name : {"simulation", "habits"})
            QCOMPARE(QProcess::execute("nvcc", {"-lineinfo", "-arch=native", "-lcuda", "-o",
                                                m_programs.path(name), folder + name + ".cu"}),
                     0);
    }

    void init() { m_box = std::make_unique<Sandbox>(); }

    void soundProgramIsListedAndLeftAlone()
    {
        const auto kwb = watch({simulation(), "0"},
                               {"--csv", m_box->path("t.csv"), "--trace", m_box->path("t.json")});
        QCOMPARE(kwb->status(), 3);
        QCOMPARE(kwb->out(), "first value 50\n");
        QCONTAINS(kwb->err(), "advance");
        QCOMPARE(report()["exit_status"], 3);
        QCOMPARE(report()["findings"], QJsonArray());
        const QJsonValue kernel = report().value("kernels")[0];
        QCOMPARE(kernel["launches"], 50);
        QCOMPARE(kernel["timed_launches"], 50);
        QVERIFY(kernel["total_ms"].toDouble() > kernel["longest_ms"].toDouble());
        QCOMPARE(m_box->read("t.csv").count("\nadvance,"), 50);
        QCOMPARE(QJsonDocument::fromJson(m_box->read("t.json"))["traceEvents"].toArray().size(),
                 51);
        QVERIFY(!QFile::exists(capture()));
        QVERIFY(!hasTemporaryFiles());
    }

    void lateFaultGetsItsLaunchAndLine_data()
    {
        QTest::addColumn<QString>("fault");
        QTest::addColumn<QString>("reason");
        QTest::addColumn<QString>("openCl");
        QTest::addColumn<QString>("cuda");
        QTest::newRow("NaN") << "1"
                             << "non-finite"
                             << "fp-invalid:5"
                             << "fp-invalid:19";
#ifndef __SANITIZE_ADDRESS__ // Its heap has memory where the stray write lands.
        QTest::newRow("crash") << "2"
                               << "crash"
                               << "out-of-bounds:6"
                               << "out-of-bounds:21";
#endif
        QTest::newRow("overflow") << "5"
                                  << "non-finite"
                                  << "fp-overflow:9"
                                  << "fp-overflow:27";
    }

    void lateFaultGetsItsLaunchAndLine()
    {
        QFETCH(QString, fault);
        QFETCH(QString, reason);
        QFETCH(QString, openCl);
        QFETCH(QString, cuda);
        QCOMPARE(watch({simulation(), fault})->status(), 1);
        QCOMPARE(captures(), reason + " advance 41");
        QVERIFY(report().value("kernels")[0]["launches"].toInt() >= 41);
        QCONTAINS(findingsOf("diagnose", {"--budget", "15s"}), m_api == Api::Cuda ? cuda : openCl);
    }

    void hangIsSavedWhileTheProgramStillHangs()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const auto kwb = watch({simulation(), "3"}, {"--watchdog", "1s"});
        // The CUDA program's kernel ends by itself, which may be before the capture is written.
        if (kwb->awaitError("is saved in"))
            kill(kwb->processId(), SIGTERM);
        else
            QCOMPARE(m_api, Api::Cuda);
        QCOMPARE(kwb->status(), 1);
        QCOMPARE(captures(), "timeout advance 41");
        // The input is from before the launch, after 40 steps.
        const float forty = 40;
        QVERIFY(m_box->read("bad/in.bin").startsWith({reinterpret_cast<const char *>(&forty), 4}));
        QCONTAINS(findingsOf("diagnose", {"--watchdog", "300ms", "--budget", "6s"}),
                  m_api == Api::Cuda ? "timeout:2" : "timeout:7");
    }

    void infinityOnPurposeIsNoCatch()
    {
        const auto kwb = watch({simulation(), "4"});
        QCOMPARE(kwb->status(), 3);
        QCOMPARE(captures(), "");
        QCONTAINS(kwb->err(), "not-caught");
    }

    void captureIsPrivateMovableAndCanBeMended()
    {
        QCOMPARE(watch({simulation(), "1"}, {}, {"SECRET=hunter2"})->status(), 1);
        const QString source = m_api == Api::Cuda ? "simulation.cu" : "advance.cl";
        const auto others = QFile::ReadGroup | QFile::ReadOther;
        for (const QString &name : {QString(), source, QString("in.bin"), QString("scenario.toml")})
            QVERIFY(!(QFile::permissions(capture() + '/' + name) & others));
        for (const QByteArray &word : {QByteArray("hunter2"), m_box->path().toUtf8()})
            QVERIFY(!m_box->read("bad/scenario.toml").contains(word));
        QVERIFY(QDir().rename(capture(), m_box->path("moved")));
        const QStringList run{"run", m_box->path("moved"), "--device", m_device, "--json"};
        QCOMPARE(Kwb(run).statuses(), "non-finite-output");
        m_box->write("moved/" + source,
                     m_box->read("moved/" + source).replace("(-value)", "(value)"));
        QCOMPARE(Kwb(run).statuses(), "ok");
    }

    void chosenLaunchReplaysToTheSameBits()
    {
        const auto kwb = watch({simulation(), "1"}, {"--kernel", "advance", "--launch", "7"});
        QCOMPARE(kwb->status(), 1);
        QCOMPARE(captures(), "chosen advance 7, non-finite advance 41");
        QCONTAINS(report().value("captures")[0]["message"].toString(), "the same bits");
        QVERIFY(QFile::exists(capture() + "/2/scenario.toml"));
    }

    void choiceThatNeverComesIsExplained()
    {
        QCONTAINS(watch({simulation(), "0"}, {"--kernel", "advanse", "--on", "none"})->err(),
                  "did you mean");
        QCONTAINS(watch({simulation(), "0"}, {"--kernel", "advance", "--launch", "51"})->err(),
                  "launched 50 times");
    }

    void launchPastTheSizeLimitIsCounted()
    {
        if (m_api == Api::Cuda)
            QSKIP("The CUDA program has one size.");
        const auto kwb = watch({simulation(), "1", "50", "262144"}, {"--max-size", "1MB"});
        QCOMPARE(kwb->status(), 3);
        QCONTAINS(kwb->err(), "not-watched, 50 times");
        QCONTAINS(kwb->err(), "--max-size");
    }

    void ignoredErrorsAndBuildLogsAreListed()
    {
        const auto kwb = watch({host("Simulation"), "0", "1", "64", "mistakes"});
        QCOMPARE(kwb->status(), 3);
        QCONTAINS(kwb->out(), "built 0");
        for (const char *part : {"clSetKernelArg for 'advance' gave CL_INVALID_ARG_SIZE",
                                 "CL_INVALID_KERNEL_ARGS", "undeclared"})
            QCONTAINS(kwb->err(), part);
    }

    void aGroupSizeOfZeroIsLeftToTheDriver()
    {
        if (m_gpu)
            QSKIP("Only some drivers accept such a launch.");
        QCOMPARE(watch({host("Launches"), "1", "256", "1", "timed", "0"})->status(), 0);
        QCOMPARE(report().value("kernels")[0]["launches"], 250);
    }

    void childrenForksAndExecsAreFollowed()
    {
        const auto kwb =
            watch({"sh", "-c", R"("$0" 0 50 64 fork; "$0" 0 5 64 exec)", host("Simulation")});
        QCOMPARE(kwb->out(), "first value 50\nfirst value 5\nfirst value 50\n");
        QCOMPARE(report().value("kernels")[0]["launches"], 105);
        QCOMPARE(captures(), "non-finite advance 96");
    }

    void wordsStreamsAndSignalsPassThrough()
    {
        const auto kwb = watch(
            {"sh", "-c", R"(read a; echo "$a $0 $1 $LC_ALL"; exec sleep 60)", "[1,2]", "--json"},
            {}, {"LC_ALL=POSIX"});
        kwb->input()->write("typed\n");
        QVERIFY(kwb->awaitOutput("typed [1,2] --json POSIX\n"));
        kill(kwb->processId(), SIGTERM);
        QCOMPARE(kwb->status(), 128 + SIGTERM);
        QCONTAINS(kwb->err(), "No use of OpenCL or CUDA was seen");
    }

    void programOutlivesAKilledWatch()
    {
        // The pipes to kwb close with it, so the program gets files of its own.
        QCOMPARE(QProcess::execute("mkfifo", {m_box->path("in")}), 0);
        const auto kwb = watch({"sh", "-c", R"(exec "$0" 1 200000 64 wait <>"$1" >"$2")",
                                host("Simulation"), m_box->path("in"), m_box->write("out", "")});
        QTRY_VERIFY_WITH_TIMEOUT(m_box->read("out").contains("waiting"), 60'000);
        kill(kwb->processId(), SIGKILL);
        QCOMPARE(kwb->status(), -1);
        m_box->write("in", "\n");
        QTRY_VERIFY_WITH_TIMEOUT(m_box->read("out").contains("first value 200000"), 120'000);
        QVERIFY(!QFile::exists(capture() + "/scenario.toml"));
        QCOMPARE(watch({"true"})->status(), 0);
        QVERIFY(!hasTemporaryFiles());
    }

    void lackOfRoomLeavesTheProgramAlone()
    {
        if (m_gpu)
            QSKIP("A GPU keeps the copies.");
        // The limit on a file's size, in blocks of 512 bytes, admits the events but no buffer.
        const auto kwb =
            watch({"sh", "-c", R"(ulimit -f 12000; exec "$0" 1 50 2097152)", host("Simulation")});
        QCOMPARE(kwb->status(), 3);
        QCOMPARE(kwb->out(), "first value 50\n");
        QCONTAINS(report().value("findings")[0]["message"].toString(), "temporary folder");
        QVERIFY(!QFile::exists(capture()));
    }

    void badRequestsStartNothing()
    {
        const QStringList mark{"touch", m_box->path("ran")};
        for (const QString options : {"--on nan", "--launch 2", "--kernel k --launch 0", "--csv -",
                                      "--max-size big", "--trace /no/such/folder/t.json"})
            QCOMPARE(watch(mark, options.split(' '))->status(), 2);
        QCONTAINS(watch({"./no-such-program"})->err(), "cannot start './no-such-program'");
        const QString input = m_box->write("input.csv", "kept");
        QCONTAINS(watch({"cat", input}, {"--csv", input})->err(), "would be replaced");
        QCONTAINS(watch(mark, {"--csv", m_box->path("report.json")})->err(), "would be replaced");
        const QString history = m_box->write("data/kernel-workbench/history.sqlite", "kept");
        QCONTAINS(watch(mark, {"--csv", history}, {"XDG_DATA_HOME=" + m_box->path("data")})->err(),
                  "would be replaced");
        m_box->write("bad/earlier.txt", "kept");
        QCONTAINS(watch(mark)->err(), "not an empty folder");
        QVERIFY(!QFile::exists(mark[1]));
    }

    void cudaHabitIsKeptAndChecked_data()
    {
        QTest::addColumn<QString>("caught");
        QTest::addColumn<QString>("note");
        const auto row = [](const char *habit, const char *caught, const char *note = "") {
            QTest::newRow(habit) << caught << note;
        };
        for (const char *habit : {"threads", "children", "pool", "mapped", "onHost", "afterSlow"})
            row(habit, "non-finite root 2");
        row("streams", "non-finite root 3");
        row("contexts", "non-finite root 2", "not of the current context");
        row("graph", "non-finite root 2", "kernels of a CUDA graph");
        row("waitsForKernel", "non-finite root 2", "the kernel waits for something");
        row("waitsForHost", "non-finite root 2", "the kernel waits for something");
        row("slow", "non-finite slowRoot 2");
        row("slowCrash", "crash slowRoot 1");
        row("table", "non-finite rootsOfTable 2");
        row("textureInStruct", "non-finite rootsOfTexture 1");
        row("tensorMap", "non-finite rootsOfTile 1");
        row("cooperative", "non-finite rootsInGrid 1");
        row("cluster", "non-finite rootsInCluster 1");
        row("assertion", "crash insist 1");
        row("printing", "");
    }

    void cudaHabitIsKeptAndChecked()
    {
        if (m_api != Api::Cuda)
            QSKIP("The program uses CUDA.");
        QFETCH(QString, caught);
        QFETCH(QString, note);
        const QString program = m_programs.path("habits");
        QProcess plain;
        plain.start(program, {QTest::currentDataTag()});
        QVERIFY(plain.waitForFinished());
        if (plain.exitCode() == 77)
            QSKIP("The GPU is too old.");
        const auto kwb = watch({program, QTest::currentDataTag()}, {"--watchdog", "2s"});
        QCOMPARE(kwb->out(), plain.readAll());
        QCOMPARE(report()["exit_status"], plain.exitCode());
        QCOMPARE(captures(), caught);
        QCONTAINS(kwb->err().simplified(), note);
        QCOMPARE(kwb->err().contains("not-watched"), !note.isEmpty());
    }

    void timingAloneKeepsKernelsConcurrent()
    {
        if (m_api != Api::Cuda)
            QSKIP("The program uses CUDA.");
        const auto kwb = watch({m_programs.path("habits"), "largeGrids"}, {"--on", "none"});
        QCOMPARE(kwb->out(), "missed 0\ncudaSuccess\n");
        for (const QJsonValue kernel : report().value("kernels").toArray())
            QCOMPARE(kernel["timed_launches"], kernel["launches"]);
    }

    // The five stories of docs/five-failures.md. Their sizes and traps are for PoCL.

    void trialDivisionIsCuredByChunks()
    {
        if (m_gpu)
            QSKIP("The size is for a CPU.");
        QCOMPARE(watch({host("TrialDivision"), "3000000"}, {"--watchdog", "50ms"})->status(), 1);
        QCOMPARE(captures(), "timeout strike 1");
        QCONTAINS(findingsOf("run", {"--chunk", "off", "--watchdog", "50ms"}), "timeout");
        QCOMPARE(findingsOf("run", {"--samples", "1", "--chunk", "10ms", "--watchdog", "400ms"}),
                 "ok");
    }

    void sieveCannotBeSplit()
    {
        if (m_gpu)
            QSKIP("The size is for a CPU.");
        SKIP_IF_LOOPS_ARE_LIMITED();
        QCOMPARE(watch({host("Sieve"), "60000000"}, {"--watchdog", "20ms"})->status(), 1);
        QCOMPARE(captures(), "timeout cross_off 1");
        QCONTAINS(findingsOf("run", {"--chunk", "5ms", "--watchdog", "20ms"}), "unsplittable");
    }

    void bigAddReadsAnUnwrittenCarry()
    {
        if (m_gpu)
            QSKIP("The lines need Oclgrind.");
        QCOMPARE(watch({host("BigAdd")}, {"--kernel", "add"})->status(), 0);
        const QString findings = findingsOf("diagnose");
        QCONTAINS(findings, "uninitialised:9");
        QCONTAINS(findings, "race:");
    }

    void unmaskedTrapsKillTheCompiler()
    {
        if (m_gpu || !m_driver.contains("Computing Language 3"))
            QSKIP("What traps depends on the driver.");
        const auto kwb = watch({host("UnmaskedTraps")}, {}, {"POCL_KERNEL_CACHE=0"});
        QCONTAINS(kwb->err(), "SIGFPE");
        QCONTAINS(kwb->err(), "clBuildProgram with floating-point traps unmasked");
        QCOMPARE(captures(), "crash flag_negative 1");
        QCONTAINS(findingsOf("run"), "host-fp-trap");
    }

    void powerUnderflows()
    {
        if (m_gpu || !m_driver.contains("Computing Language 3"))
            QSKIP("What traps depends on the driver.");
        QCOMPARE(watch({host("Power")})->status(), 1);
        QCOMPARE(captures(), "crash power 1");
        QCONTAINS(findingsOf("diagnose"), "fp-underflow:3");
    }
};

int main(int argc, char **argv)
{
    return DeviceFixture::exec<WatchTest>(argc, argv);
}

#include "WatchTest.moc"
