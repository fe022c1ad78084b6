#include "common/platform/System.h"
#include "support/Kwb.h"

using namespace kwb;
using namespace kwb::test;

namespace {

QStringList onCpu(const QString &target, const QStringList &options)
{
    return QStringList{"run", target, "--device", "cpu", "--samples", "1"} + options;
}

/// Writes a scenario whose kernel never ends at n = 2.
QString writeEndlessScenario(const Sandbox &box)
{
    return writeScenario(box, Api::OpenCl,
                         "KERNEL k(volatile GLOBAL u32 *out, int n) { while (n == 2) ++out[0]; }",
                         "buffers.out = { type = 'uint', count = 1 }\nlaunch = { kernel = 'k', "
                         "global = 1, args = ['out', 'n'] }");
}

} // namespace

/// Tests kwb's output, exit codes and handling of bad input and signals, on the CPU.
class CommandLineTest : public QObject
{
    Q_OBJECT

private slots:
    void theKernelIsChosenFromTheFirstConfigurationThatBuilds()
    {
        const Sandbox box;
        const QString file = box.write("k.cl", "#if V == 1\nkernel void a() { error }\n"
                                               "#elif V == 2\nkernel void b(global int *x) {}\n"
                                               "#else\nkernel void c(global int *x) {}\n#endif\n");
        QCONTAINS(Kwb({"init", file, "-D", "V=[1,2,3]"}).out(), "kernel = \"b\"");
    }

    void anEmptyValueLeavesAnOptionOutButNotATargetOrAnExport()
    {
        QCOMPARE(Kwb({"init", "sieve/tuned", "--range", "", "--local", ""}).status(), 0);
        QCONTAINS(Kwb({"run", ""}).err(), "is not a built-in scenario");
        QCOMPARE(Kwb({"run", "sieve/tuned", "--range", "1000", "--csv", ""}).status(), 2);
    }

    void initKeepsAScenariosComments()
    {
        const Sandbox box;
        box.write("k.cl", "kernel void k() {}");
        const QString scenario = box.write("s.toml", "format = 1\nsource = 'k.cl'\n[[launch]]\n"
                                                     "kernel = 'k' # the only kernel\n");
        QCONTAINS(Kwb({"init", scenario, "--local", "32"}).out(), "# the only kernel");
    }

    void listsDevicesAndScenarios()
    {
        Kwb devices({"devices", "--json"});
        QCOMPARE(devices.json()["devices"][0]["id"].toString(), "opencl:0");
        QVERIFY(devices.json()["unavailable"].isArray());
        QCONTAINS(Kwb({"scenarios"}).out(), "sieve/tuned: Wheel sieve");
    }

    void printsATableAndWritesCsv()
    {
        const Sandbox box;
        Kwb kwb(onCpu("trial-division/fixed",
                      {"--range", "[100, 1e4]", "--csv", box.path("é out.csv")}),
                {"LC_ALL=de_DE.UTF-8"});
        QCOMPARE(kwb.status(), 0);
        QCOMPARE(kwb.err(), "");
        QVERIFY2(kwb.out().contains(QRegularExpression(R"(10,000 +ok .* passed +1,229 +9,973\n)")),
                 qPrintable(kwb.out()));
        // A device's name may have a comma, and is then quoted.
        const QStringList row = QString(box.read("é out.csv"))
                                    .split("\r\n")[2]
                                    .remove(QRegularExpression("\"[^\"]*\""))
                                    .split(',');
        QCOMPARE(row.mid(2, 2) + row.last(2), QStringList({"10000", "ok", "1229", "9973"}));
        QVERIFY(row[4].toDouble() > 0);
    }

    void badInputIsRefusedWithItsCause_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("message");
        const auto row = [](const char *name, const QStringList &options, const char *message) {
            QTest::newRow(name) << QStringList{"run", "square/basic"} + options << message;
        };
        row("range", {"--range", "9:1:x2"}, "--range: the span ends at 1, below its start 9");
        row("chunk", {"--chunk", "50"}, "--chunk: '50' needs a unit");
        row("samples", {"--samples", "0"}, "--samples: '0' is not a whole number from 1");
        row("device", {"--device", "abacus"}, "no device matches 'abacus'");
        row("csv", {"--csv", "/no/such/folder/a.csv"},
            isWindows() ? "cannot write /no/such/folder/a.csv: Path not found"
                        : "cannot write /no/such/folder/a.csv: No such file");
        row("stdout twice", {"--csv", "-", "--json"}, "both want stdout");
        row("dump", {"--dump", "value=-"}, "did you mean 'values'");
        row("dump format", {"--dump", "values=x.tiff"}, "the format .tiff is not supported");
        row("stray word", {"1000"}, "1000");
        row("configurations",
            {"-DA=[1:1000:+1]", "-DB=[1:1000:+1]", "-DC=[1:1000:+1]", "-DD=[1:1000:+1]"},
            "there are 1,000,000,000,000 configurations, and the limit is 10,000");
        row("option", {"--rnage", "1"}, "--rnage");
        QTest::newRow("scenario") << QStringList{"run", "seive/tuned"}
                                  << "did you mean 'sieve/tuned'";
        QTest::newRow("command") << QStringList{"device"} << "did you mean 'devices'";
    }

    void badInputIsRefusedWithItsCause()
    {
        QFETCH(QStringList, arguments);
        QFETCH(QString, message);
        Kwb kwb(arguments);
        QCOMPARE(kwb.status(), 2);
        QCONTAINS(kwb.err(), message);
        QCOMPARE(kwb.out(), "");
    }

    void noOutputReplacesAnotherFile()
    {
        const Sandbox box;
        const QString kernel = writeKernel(box, Api::OpenCl, "KERNEL k(GLOBAL int *p) {}");
        const QByteArray source = box.read("k.cl");
        const QString data = box.write("p.npy", "data");
        const QString fresh = box.path("a.csv");
        QVERIFY(QFile::link(kernel, box.path("link.csv")));
        const std::vector<std::pair<QStringList, const char *>> cases = {
            {{"--csv", kernel}, "is a kernel's source, and would be replaced"},
            {{"--csv", box.path("link.csv")}, "is a kernel's source"},
            {{"--t4", box.path("either.h")}, "is a header of the source"},
            {{"--arg", "p=@" + data, "--dump", "p=" + data}, "is the data of --arg p"},
            {{"--csv", fresh, "--samples-csv", box.path("./a.csv")}, "is also written by --csv"}};
        for (const auto &[options, message] : cases) {
            Kwb kwb(onCpu(kernel, options));
            QCOMPARE(kwb.status(), 2);
            QCONTAINS(kwb.err(), message);
        }
        QCOMPARE(Kwb({"init", kernel, "--out", kernel}).status(), 2);
        QCOMPARE(box.read("k.cl"), source);
        QCOMPARE(box.read("p.npy"), "data");
        QVERIFY(!QFile::exists(fresh));
    }

    void signalStopsKwbWhileItChoosesConfigurations()
    {
        const Sandbox box;
        // Tuning draws 20,000 random configurations and evaluates the long constraint for each,
        // which takes minutes in total.
        Kwb kwb(onCpu(writeKernel(box, Api::OpenCl, "KERNEL k(GLOBAL int *p) {}"),
                      {"-DA=[1:1000:+1]", "-DB=[1:1000:+1]", "--tries", "1", "--range", "1:1000:+1",
                       "--where", QString("n + ").repeated(900) + "A < 0"}));
        QTRY_VERIFY(!kwb.workers().isEmpty());
        QTest::qWait(1500);
        interrupt(kwb.processId(), Interrupt::Terminate);
        QCOMPARE(kwb.status(), 130);
    }

    void missingDriversAreReported()
    {
        const Sandbox empty;
        const QStringList none{"OCL_ICD_VENDORS=" + empty.path(), "CUDA_VISIBLE_DEVICES="};
        const QJsonValue inventory = Kwb({"devices", "--json"}, none).json();
        QCOMPARE(inventory["devices"].toArray().size(), 0);
        QCONTAINS(inventory["unavailable"][0]["reason"].toString(), "No OpenCL platform");
        QCONTAINS(inventory["unavailable"][1]["reason"].toString(), "CUDA");
        Kwb run({"run", "square/basic"}, none);
        QCOMPARE(run.status(), 2);
        QCONTAINS(run.err(), "apt install pocl-opencl-icd");
        QCONTAINS(
            Kwb({"run", "square/basic", "--device", "cuda:0", "--worker-dir", empty.path()}).err(),
            "This build has no CUDA worker");
    }

    void resultsArePrintedWhenTheDiskIsFull()
    {
        Kwb kwb(onCpu("trial-division/fixed", {"--range", "100", "--json", "--csv", "/dev/full"}));
        QCOMPARE(kwb.status(), 2);
        QCONTAINS(kwb.err(), "cannot write /dev/full");
        QCOMPARE(kwb.point()["results"]["primes"].toInt(), 25);
    }

    void kernelPrintfGoesToStderr()
    {
        const Sandbox box;
        Kwb kwb(
            onCpu(writeScenario(box, Api::OpenCl, R"(KERNEL k(int n) { printf("hello %d\n", n); })",
                                "launch = { kernel = 'k', global = 1, args = ['n'] }"),
                  {"--range", "42", "--json"}));
        QCOMPARE(kwb.statuses(), "ok");
        QCONTAINS(kwb.err(), "hello 42\n");
    }

    void compilingAtFirstEnqueueIsNotATimeout()
    {
        const Sandbox cache;
        Kwb kwb(onCpu("sieve/tuned", {"--range", "100", "--watchdog", "100ms", "--json"}),
                {"POCL_CACHE_DIR=" + cache.path(), "MESA_SHADER_CACHE_DIR=" + cache.path()});
        QCOMPARE(kwb.statuses(), "ok");
    }

    void smallCpuOverrunPassesAndLargeOverrunCrashes()
    {
        const Sandbox box;
        Kwb kwb(onCpu(
            writeKernel(
                box, Api::OpenCl,
                "KERNEL k(GLOBAL int *p, int n) { for (int i = -9; i < n; ++i) p[i] = -1; }"),
            {"--range", "[1000, 1e5, 1000, 1e6]", "--global", "1", "--arg", "p=1", "--json"}));
        QCOMPARE(kwb.statuses(), "ok crash ok crash");
        QCONTAINS(kwb.point(3)["findings"][0]["message"].toString(),
                  isWindows() ? "an access violation (0xC0000005) while 'k' ran"
                              : "SIGSEGV (Segmentation fault) while 'k' ran");
    }

    void interruptKeepsFinishedPoints()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        Kwb kwb(onCpu(writeEndlessScenario(box),
                      {"--range", "1:3:+1", "--watchdog", "off", "--csv", box.path("out.csv")}));
        QVERIFY(kwb.awaitOutput(" ok "));
        const QList<qint64> workers = kwb.workers();
        QCOMPARE(workers.size(), 1);
        QTest::qWait(200);
        interrupt(kwb.processId());
        QCOMPARE(kwb.status(), 130);
        QVERIFY(!isAlive(workers[0]));
        const QByteArray csv = box.read("out.csv");
        QCOMPARE(csv.count(",ok,"), 1);
        QCOMPARE(csv.count(",cancelled,"), 2);
    }

    void workerExitsWhenKwbIsKilled()
    {
        SKIP_IF_LOOPS_ARE_LIMITED();
        const Sandbox box;
        Kwb kwb(onCpu(writeEndlessScenario(box), {"--range", "1:2:+1", "--watchdog", "off"}));
        QVERIFY(kwb.awaitOutput(" ok "));
        const qint64 worker = kwb.workers().value(0);
        QTest::qWait(200);
        QVERIFY(isAlive(worker));
        kwb.kill();
        QCOMPARE(kwb.status(), -1);
        QTRY_VERIFY(!isAlive(worker));
    }
};

QTEST_GUILESS_MAIN(CommandLineTest)
#include "CommandLineTest.moc"
