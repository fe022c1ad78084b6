#include "support/DeviceFixture.h"
#include "support/DiagnosisCases.h"

using namespace kwb;
using namespace kwb::test;

/// Tests how timeouts, crashes, traps, wrong results and faulty drivers are reported, on a real
/// device.
class FailuresTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void limitOfARepeatableCrashIsExact();
    void unchunkedTimeoutAdvisesAChunkSize();
    void anUnchunkedTimeoutOfOneGroupIsUnsplittable();
    void theSieveIsWrongLongBeforeItTimesOut();
    void compilerCrashIsReportedInTheBuildStage();
    void compilerTrapIsReportedAndMaskingAvoidsIt();
    void kernelTrapDoesNotAffectLaterRuns();
    void bigSumsAreCheckedAgainstGmp();
    void powersAreMeasuredAgainstMpfr();
    void badSettingsAreRefused();
    void unusableDeviceDoesNotHideTheOthers_data();
    void unusableDeviceDoesNotHideTheOthers();
    void driverErrorIsACrashOnlyWhileAKernelRuns_data();
    void driverErrorIsACrashOnlyWhileAKernelRuns();
    void aFullDiskIsNotBlamedOnTheSource();
    void aBuildThatFailsOnceIsNotShrunkToAnotherFault();
    void aWorkerKilledWhileReadingTheSignatureIsReplaced();
    void crashIsInTheLaunchStageWithoutEventCallbacks();
    void loopLimitNoteMatchesTheDriver();
    void faultyCompilerNoteMatchesTheDriver();
    void launchIsRefusedIfGlobalIdsWouldWrap();
    void sievesRunWithout64BitAtomics();
    void oversizedConstantBufferIsRefused();
    void aPipeIsRefused();
    void typedefsAreResolvedWithoutClangOr64BitIntegers();
    void diagnosisDoesNotAdviseRunningDiagnose();

private:
    static constexpr const char *cpuOnly = "Driver faults are injected only into the CPU's driver.";

    /// Starts kwb with support/FaultyDriver.cpp injecting `fault` into the OpenCL driver.
    Kwb withFault(const QString &fault, QStringList arguments) const
    {
        if (arguments[0] == "run" && !arguments.contains("--device"))
            arguments += QStringList{"--device", m_device, "--samples", "1"};
        return Kwb(arguments << "--json",
                   {"OPENCL_LAYERS=" KWB_FAULTY_DRIVER, "KWB_TEST_FAULT=" + fault});
    }

    /// Puts a worker into `box` whose driver has `fault` only in the first process.
    static void writeWorkerThatFailsOnce(const Sandbox &box, const QByteArray &fault)
    {
        const QByteArray real =
            QByteArray::fromStdString((binFolder() / "kwb-worker-opencl").string());
        const QString worker =
            box.write("kwb-worker-opencl",
                      "#!/bin/sh\nmkdir \"$0.ran\" 2>/dev/null && export KWB_TEST_FAULT=" + fault +
                          "\nexec '" + real + "'\n");
        QFile::setPermissions(worker, QFile::ReadOwner | QFile::ExeOwner);
    }

    Sandbox m_box;
};

void FailuresTest::limitOfARepeatableCrashIsExact()
{
    const QString scenario = writeScenario(
        m_box, m_api, "KERNEL k(GLOBAL u32 *out, int n) { out[n > 4242 ? (u64)n << 33 : 0] = 1; }",
        R"(
        buffers.out = { type = 'uint', count = 1 }
        launch = { kernel = 'k', global = 1, args = ['out', 'n'] })");
    const auto limit = study("limit", scenario, "100:1e5");
    QCOMPARE(limit->status(), 1);
    QCOMPARE(limit->series()["last_passing_n"], 4242);
    QCOMPARE(limit->series()["first_failing_n"], 4243);
    QCOMPARE(limit->series()["limit"]["exact"], true);
    QCOMPARE(limit->series()["limit"]["status"], "crash");

    const auto none = study("limit", scenario, "100:4242");
    QCOMPARE(none->status(), 0);
    QVERIFY(none->series()["first_failing_n"].isNull());
}

void FailuresTest::unchunkedTimeoutAdvisesAChunkSize()
{
    // The whole launch would take hours on a CPU, so the trial in chunks must only sample it.
    const QString scenario = writeScenario(
        m_box, m_api, "KERNEL k(GLOBAL u32 *out) { u32 x = ID; SPIN(x, 10000); out[ID % 64] = x; }",
        R"(
        buffers.out = { type = 'uint', count = 64 }
        launch = { kernel = 'k', args = ['out'] })");
    const auto kwb = run(scenario, "1e9", {"--chunk", "off", "--watchdog", "800ms"});
    QCOMPARE(kwb->statuses(), "timeout");
    QCOMPARE(kwb->point()["findings"].toArray().size(), 1);
    QCONTAINS(kwb->point()["findings"][0]["advice"].toString(),
              "Chunking cures this. Launch at most ");
}

void FailuresTest::anUnchunkedTimeoutOfOneGroupIsUnsplittable()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    const auto kwb =
        run(writeStallingScenario(m_box, m_api), "2", {"--chunk", "off", "--watchdog", "300ms"});
    QCOMPARE(kwb->statuses(), "timeout");
    QCOMPARE(kwb->point()["findings"][1]["kind"], "unsplittable");
    QCONTAINS(kwb->point()["findings"][1]["message"].toString(), "Work-group 1 alone");
}

void FailuresTest::theSieveIsWrongLongBeforeItTimesOut()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    const auto any = study("limit", "sieve/original", "1e4:1e9");
    QCOMPARE(any->series()["first_failing_n"], 10'000);
    const auto timeout =
        study("limit", "sieve/original", "1e4:1e9", {"--status", "timeout", "--watchdog", "100ms"});
    QCOMPARE(timeout->series()["limit"]["status"], "timeout");
    QVERIFY(timeout->series()["first_failing_n"].toInteger() >
            timeout->series()["last_passing_n"].toInteger());
}

void FailuresTest::compilerCrashIsReportedInTheBuildStage()
{
    if (m_gpu)
        QSKIP("Only Clang can be asked to crash.");
    const QString scenario = writeScenario(
        m_box, m_api, "#pragma clang __debug crash\nKERNEL k() {}", "launch = { kernel = 'k' }");
    const auto kwb = run(scenario, "1:3:+1");
    QCOMPARE(kwb->statuses(), "crash crash skipped");
    QCOMPARE(kwb->point()["findings"][0]["stage"], "build");
    QCONTAINS(kwb->point()["findings"][0]["advice"].toString(), "compiler crashed");
}

void FailuresTest::compilerTrapIsReportedAndMaskingAvoidsIt()
{
    // The first run also puts the build in the driver's cache, which must not hide the trap later.
    QCOMPARE(run("host-traps/constant-folding", "100", {"--host-traps", "none"})->statuses(), "ok");
    const auto kwb = run("host-traps/constant-folding", "[100, 200]");
    QCOMPARE(kwb->statuses(), "host-fp-trap host-fp-trap");
    const QJsonValue finding = kwb->point()["findings"][0];
    // Mesa traps as it starts, whatever the kernel.
    const bool trapsAtStart = m_driver.startsWith("rusticl");
    QCOMPARE(finding["stage"], trapsAtStart ? "start" : "build");
    QCONTAINS(finding["message"].toString(), "(invalid) in lib");
    QCONTAINS(finding["advice"].toString(), "Mask them");

    QCOMPARE(run("host-traps/fixed", "100", {"--host-traps", "invalid"})->status(), 0);
    QCOMPARE(run("host-traps/constant-folding", "100", {"--host-traps", "Delphi, masked-in-driver"})
                 ->status(),
             0);
    const auto original = run("host-traps/original", "1000", {"--chunk", "1us"});
    if (trapsAtStart) {
        QCOMPARE(original->statuses(), "host-fp-trap");
        return;
    }
    QVERIFY2(original->point()["check"] == "passed", qPrintable(transcriptOf(*original)));
    QCOMPARE(original->point()["findings"][0]["kind"], "no-trap");
}

void FailuresTest::kernelTrapDoesNotAffectLaterRuns()
{
    if (m_gpu)
        QSKIP("Only a CPU's kernels run with the host's traps.");
    const auto kwb = run("pow/pow", "10", {"--host-traps", "underflow"});
    // Mesa's threads block signals, so on Mesa the worker dies before it can report the trap.
    const bool isCaught = !m_driver.startsWith("rusticl");
    QCOMPARE(kwb->statuses(), isCaught ? "host-fp-trap" : "crash");
    QCOMPARE(kwb->point()["findings"][0]["stage"], "launch");
    QCONTAINS(kwb->point()["findings"][0][isCaught ? "message" : "advice"].toString(),
              isCaught ? "(underflow)" : "If host traps are unmasked");
    QCOMPARE(run("pow/pow", "10")->statuses(), "ok");
}

void FailuresTest::bigSumsAreCheckedAgainstGmp()
{
    QCOMPARE(run("bigint-add/fixed", "[0, 1, 2000]")->statuses(), "ok ok ok");
    QCOMPARE(
        run("bigint-add/fixed", "50", {"--arg", "a=:random(0,2^62)", "-D", "LIMBS=7"})->statuses(),
        "ok");
    // A carry must run through the whole first number, and must not spill into the second.
    const QStringList chain{"--arg", "a=:0xffffffffffffffff", "--arg", "b=:{1}"};
    QCOMPARE(run("bigint-add/fixed", "2", chain)->statuses(), "ok");

    const QString noCarries = writeScenario(
        m_box, m_api,
        "KERNEL k(GLOBAL u64 *a, GLOBAL u64 *b, GLOBAL u64 *sum) { sum[ID] = a[ID] + b[ID]; }", R"(
        launch = { kernel = 'k', args = ['a', 'b', 'sum'] }
        check = { reference = 'big-sum', actual = 'sum', args = ['a', 'b', 32] }
        results.wrong = { buffer = 'sum', reduce = 'count-wrong' }
        [buffers]
        a = { type = 'ulong', count = 'n' }
        b = { type = 'ulong', count = 'n' }
        sum = { type = 'ulong', count = 'n' })");
    QCOMPARE(run(noCarries, "64", chain)->point()["results"]["wrong"], 31);
    QCONTAINS(run(noCarries, "40")->out(), "is not a multiple of 32");
}

void FailuresTest::powersAreMeasuredAgainstMpfr()
{
    for (const char *form : {"pow/pow", "pow/powr", "pow/pown"}) {
        const auto kwb = run(form, "2000");
        QCOMPARE(kwb->statuses(), "ok");
        const double worst = kwb->point()["results"]["worst_ulp"].toDouble();
        QVERIFY(worst >= 0.49 && worst <= 16);
    }
    QCONTAINS(run("pow/loop", "100")->out(), "pow(0.5, 3) gave 0.00390625, not 0.125");
    for (const char *form : {"pow/exp-log", "pow/exp-log1p"}) {
        const auto kwb = run(form, "2000");
        QCOMPARE(kwb->statuses(), "wrong-result");
        QVERIFY(kwb->point()["results"]["worst_ulp"].toDouble() > 16);
        QCOMPARE(kwb->point()["results"]["wrong_special_cases"], 7);
        QCONTAINS(kwb->out(), "pow(-2, 3) gave ");
    }
}

void FailuresTest::badSettingsAreRefused()
{
    QCONTAINS(study("limit", "square/basic", "10", {"--status", "timout"})->err(), "'timeout'");
    QCONTAINS(study("limit", "square/basic", "10", {"--status", "ok"})->err(),
              "not a kind of failure");
    QCONTAINS(
        study("limit", "square/basic", "10", {"--status", "timeout", "--watchdog", "off"})->err(),
        "watchdog is off");
    QCONTAINS(run("square/basic", "10", {"--host-traps", "overflo"})->err(),
              "--host-traps: unknown trap");
}

void FailuresTest::unusableDeviceDoesNotHideTheOthers_data()
{
    QTest::addColumn<QString>("reason");
    QTest::newRow("device-mute") << "clGetDeviceInfo gave CL_OUT_OF_RESOURCES";
    QTest::newRow("device-old") << "It supports OpenCL 1.1";
    QTest::newRow("device-without-compiler") << "has no compiler";
}

void FailuresTest::unusableDeviceDoesNotHideTheOthers()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    QFETCH(QString, reason);
    const QString fault = QTest::currentDataTag();
    const QJsonValue inventory = withFault(fault, {"devices"}).json();
    QCOMPARE(inventory["devices"][0]["id"], "opencl:1");
    QCONTAINS(inventory["unavailable"][0]["reason"].toString(), reason);

    const QStringList run{"run", "square/basic", "--range", "10", "--device"};
    QCOMPARE(withFault(fault, run + QStringList{"opencl:1"}).statuses(), "ok");
    QCONTAINS(withFault(fault, run + QStringList{"opencl:0"}).err(), reason);
}

void FailuresTest::driverErrorIsACrashOnlyWhileAKernelRuns_data()
{
    QTest::addColumn<QString>("status");
    QTest::newRow("create=-5") << "out-of-memory";
    QTest::newRow("fill=-5") << "out-of-memory";
    QTest::newRow("enqueue=-5") << "launch-error";
    QTest::newRow("wait=-5") << "crash";
    QTest::newRow("wait=-777") << "crash";
    // Only PoCL finishes a build at the launch.
    QTest::newRow("late-link") << (m_driver.startsWith("Portable") ? "build-error" : "crash");
    QTest::newRow("build=-777") << "build-error";
    QTest::newRow("create=-777") << "launch-error";
    QTest::newRow("enqueue=-777") << "launch-error";
}

void FailuresTest::driverErrorIsACrashOnlyWhileAKernelRuns()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    const QString scenario = writeScenario(m_box, Api::OpenCl, "KERNEL k(GLOBAL uint *out) {}", R"(
        buffers.out = { type = 'uint', count = 1 }
        launch = { kernel = 'k', global = 1, args = ['out'] })");
    QTEST(withFault(QTest::currentDataTag(), {"run", scenario, "--range", "1"}).statuses(),
          "status");
}

void FailuresTest::aFullDiskIsNotBlamedOnTheSource()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    const auto reportWithTemporaryFolder = [&](const QString &folder) {
        return Kwb({"run", "square/basic", "--device", m_device, "--range", "1"},
                   {"OPENCL_LAYERS=" KWB_FAULTY_DRIVER, "KWB_TEST_FAULT=build=-11",
                    "TMPDIR=" + folder})
            .out();
    };
    QCONTAINS(reportWithTemporaryFolder(m_box.path()), "Next: Check the driver");
    // /proc has no free space.
    QCONTAINS(reportWithTemporaryFolder("/proc"), "Next: The disk that holds /proc is full");
}

void FailuresTest::aBuildThatFailsOnceIsNotShrunkToAnotherFault()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    for (const auto &[kind, message] :
         {std::pair{"", "build-error"}, {"launch-error", "the kernel does not build"}}) {
        const Sandbox box;
        writeWorkerThatFailsOnce(box, "build=-777");
        QStringList arguments{
            "shrink",       writeKernel(box, m_api, "KERNEL k(GLOBAL int *x) { *x = 1; }"),
            "--device",     m_device,
            "--worker-dir", box.path(),
            "--out",        box.path("small")};
        Kwb kwb = withFault("", *kind ? arguments << "--kind" << kind : arguments);
        QVERIFY(kwb.status() != 0);
        QCONTAINS(kwb.err(), message);
        QVERIFY(!QFile::exists(box.path("small/scenario.toml")));
    }
}

void FailuresTest::aWorkerKilledWhileReadingTheSignatureIsReplaced()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    const Sandbox box;
    writeWorkerThatFailsOnce(box, "build-killed");
    Kwb kwb = withFault("", {"run", writeKernel(box, m_api, "KERNEL k(GLOBAL int *x) { *x = 1; }"),
                             "--range", "1", "--worker-dir", box.path()});
    QCOMPARE(kwb.statuses(), "ok");
}

void FailuresTest::crashIsInTheLaunchStageWithoutEventCallbacks()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    const QString scenario = writeScenario(
        m_box, Api::OpenCl, "KERNEL k(GLOBAL uint *out, u64 n) { out[n << 44] = 1; }", R"(
        buffers.out = { type = 'uint', count = 1 }
        launch = { kernel = 'k', global = 1, args = ['out', 'n'] })");
    Kwb kwb = withFault("no-callbacks", {"run", scenario, "--range", "1"});
    QCOMPARE(kwb.statuses(), "crash");
    QCOMPARE(kwb.point()["findings"][0]["stage"], "launch");
}

void FailuresTest::loopLimitNoteMatchesTheDriver()
{
    const QString scenario = writeScenario(
        m_box, m_api,
        "KERNEL k(volatile GLOBAL int *out, int n) { for (int i = 0; i < n; ++i) *out += 1; }",
        R"(
    buffers.out = { type = 'int', count = 1 }
    launch = { kernel = 'k', global = 1, local = 1, args = ['out', 'n'] }
    results.turns = { buffer = 'out', index = 0 })");
    const auto kwb = run(scenario, "1e5");
    QCOMPARE(kwb->statuses(), "ok");
    QCOMPARE(kwb->point()["results"]["turns"] != 100'000, kwb->out().contains("loop-limit"));
}

void FailuresTest::faultyCompilerNoteMatchesTheDriver()
{
    const QString scenario = writeScenario(m_box, m_api, R"(
    KERNEL k(GLOBAL u32 *out) {
        u32 x = 0;
        for (int round = 0; round < (ID == 5 ? 500 : 1); ++round)
            SPIN(x, 20);
        out[ID] = x;
    })",
                                           R"(
    buffers.out = { type = 'uint', count = 64 }
    launch = { kernel = 'k', global = 64, local = 64, args = ['out'] }
    results = { often = { buffer = 'out', index = 5 }, once = { buffer = 'out', index = 0 } })");
    const QJsonValue results = run(scenario, "1")->point()["results"];
    const auto wrong = run("pow/loop", "10");
    QCOMPARE(wrong->statuses(), "wrong-result");
    QCOMPARE(wrong->out().contains("faulty-compiler"), results["often"] == results["once"]);
}

void FailuresTest::launchIsRefusedIfGlobalIdsWouldWrap()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    const QString scenario =
        writeScenario(m_box, Api::OpenCl, "KERNEL k() {}", "launch = { kernel = 'k' }");
    Kwb kwb = withFault("narrow-ids", {"run", scenario, "--range", "[64, 2^31 + 1024]"});
    QCOMPARE(kwb.statuses(), "ok launch-error");
    QCONTAINS(kwb.point(1)["findings"][0]["message"].toString(), "wrong from 2^31 on");
}

void FailuresTest::sievesRunWithout64BitAtomics()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    SKIP_IF_LOOPS_ARE_LIMITED();
    QCOMPARE(withFault("narrow-atomics", {"run", "sieve/fixed", "--range", "[2, 1e6]"}).statuses(),
             "ok ok");
    // The largest primes up to the last two sizes lie on either side of 2^32.
    QCOMPARE(
        withFault("narrow-atomics", {"run", "sieve/tuned", "--range", "[2, 2^32 + 14, 2^32 + 15]"})
            .statuses(),
        "ok ok ok");
}

void FailuresTest::oversizedConstantBufferIsRefused()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    const QString kernel = m_box.write("scale.cl", R"(
        __kernel void k(__constant float *weights, __global float *out, int n) {
            int i = get_global_id(0);
            if (i < n) out[i] = weights[i];
        })");
    Kwb given = withFault("constant=65536", {"run", kernel, "--arg", "weights=n + 1", "--range",
                                             "[16383, 16384, 2e4]"});
    QCOMPARE(given.statuses(), "ok out-of-memory skipped");
    QCONTAINS(given.point(1)["findings"][0]["message"].toString(),
              "'weights' has 65,540 bytes, and the device allows 65,536 in a __constant buffer");

    Kwb guessed = withFault("constant=65536", {"run", kernel});
    QVERIFY2(guessed.statuses().endsWith("ok skipped"), qPrintable(guessed.statuses()));
    QCOMPARE(guessed.status(), 0);
    const QJsonValue last = guessed.series()["points"].toArray().last();
    QCOMPARE(last["findings"][0]["severity"], "note");
    QCONTAINS(last["findings"][0]["advice"].toString(), "--arg 'weights=COUNT'");
}

void FailuresTest::aPipeIsRefused()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    const QString kernel = m_box.write("pipe.cl", "__kernel void k(__global int *in) {}");
    Kwb kwb = withFault("pipe", {"run", kernel, "--range", "1"});
    QCONTAINS(kwb.out() + kwb.err(), "is a pipe");
}

void FailuresTest::typedefsAreResolvedWithoutClangOr64BitIntegers()
{
    if (m_gpu)
        QSKIP(cpuOnly);
    m_box.write("types.cl", R"(
        typedef float real;
        typedef short3 triple;
        __kernel void k(__global int *out, real a, triple b) { *out = 4 * a + b.z * (int)get_global_size(0); })");
    const QString scenario = m_box.write("types.toml", R"(
        format = 1
        source = 'types.cl'
        buffers.out = { type = 'int', count = 1 }
        launch = { kernel = 'k', global = 1, local = 1, args = ['out', 2.5, '{0, 0, -3}'] }
        results.out = { buffer = 'out', index = 0 })");
    for (const char *fault : {"embedded", "embedded-without-clang"}) {
        Kwb kwb = withFault(fault, {"run", scenario, "--range", "1"});
        QVERIFY2(kwb.point()["results"]["out"] == 7, qPrintable(kwb.out() + kwb.err()));
    }
}

void FailuresTest::diagnosisDoesNotAdviseRunningDiagnose()
{
    const QString scenario = writeScenario(
        m_box, m_api, "KERNEL k(GLOBAL float *out) { ((GLOBAL u32 *)out)[0] = 0x7f800000; }",
        R"toml(
        buffers.out = { type = 'float', count = 1 }
        launch = { kernel = 'k', global = 1, args = ['out'] })toml");
    QCONTAINS(run(scenario, "1")->out(), "Diagnose names");
    const QString diagnosis = study("diagnose", scenario, "1")->out();
    QCONTAINS(diagnosis, "If these values are intended");
    QVERIFY2(!diagnosis.contains("Diagnose names"), qPrintable(diagnosis));
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<FailuresTest>(argc, argv);
}

#include "FailuresTest.moc"
