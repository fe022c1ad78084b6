#include "cuda/Recording.h"
#include "support/DiagnosisCases.h"

#include <QDir>

#include <cuda.h>

using namespace kwb;
using namespace kwb::test;

/// Diagnoses CUDA kernels with the real kwb, and with a worker that gets the answers of a recorded
/// GPU. README.md beside this file says how to record.
class RecordedGpuTest : public QObject
{
    Q_OBJECT

private slots:
    void initTestCase();
    void reportedCaseGetsItsLine_data();
    void reportedCaseGetsItsLine();
    void correctedTwinIsClean_data() { reportedCaseGetsItsLine_data(); }
    void correctedTwinIsClean();
    void markedLinesAreNamed_data();
    void markedLinesAreNamed();
    void checksOfCudaAloneNameTheirLines_data();
    void checksOfCudaAloneNameTheirLines();
    void findingsGiveValuesAndWorkItems();
    void aLaterLaunchIsChecked();
    void aCrashGetsItsLine();
    void aMisalignedStoreGetsItsLine();
    void aCrashWithoutALineIsStillReported();
    void aHangGetsItsLoop();
    void otherInputIsRefused();

private:
    /// Replays or records `recording`. A recording that lacks an answer fails the test.
    std::unique_ptr<Kwb> diagnose(const QString &recording, const QString &target, const QString &n,
                                  const QStringList &options = {}) const;
    std::unique_ptr<Kwb> start(const QString &recording, const QStringList &arguments) const;
    static QString pathOf(const QString &recording);
    static bool isRecording() { return qEnvironmentVariableIsSet("KWB_TEST_RECORD"); }

    Sandbox m_box;
};

QString RecordedGpuTest::pathOf(const QString &recording)
{
    return caseFile("../cuda/recordings/" + recording + ".jsonl");
}

std::unique_ptr<Kwb> RecordedGpuTest::start(const QString &recording,
                                            const QStringList &arguments) const
{
    // The time budget is never reached. The memory budget sets the size of the trace's buffer.
    return std::make_unique<Kwb>(QStringList{"diagnose", "--device", "cuda:0", "--json", "--budget",
                                             "10min", "--memory-budget", "16MiB", "--worker-dir",
                                             m_box.path()} +
                                     arguments,
                                 QStringList{"KWB_TEST_RECORDING=" + pathOf(recording)});
}

std::unique_ptr<Kwb> RecordedGpuTest::diagnose(const QString &recording, const QString &target,
                                               const QString &n, const QStringList &options) const
{
    if (isRecording())
        QFile(pathOf(recording)).open(QIODevice::WriteOnly | QIODevice::Truncate);
    const QStringList watchdog{"--watchdog", "1min"};
    auto kwb = start(recording, QStringList{target, "--range", n} + options +
                                    (options.contains(watchdog[0]) ? QStringList() : watchdog));
    [&] { QVERIFY2(!kwb->err().contains("Recording:"), qPrintable(transcriptOf(*kwb))); }();
    return kwb;
}

void RecordedGpuTest::initTestCase()
{
    const QDir folder = QFileInfo(pathOf("")).dir();
    if (isRecording())
        QVERIFY(folder.mkpath("."));
    else if (Recording(pathOf("block_bins")).replay("toolkit version") != CUDA_VERSION)
        QSKIP("The recordings were made with another version of the CUDA Toolkit.");
    QVERIFY(QFile::link(QCoreApplication::applicationDirPath() + "/kwb-recorded-worker",
                        m_box.path("kwb-worker-cuda")));
    m_box.write("more.h", linesOfCaseFile("more.h").join('\n').toUtf8());
    m_box.write("more.cu", "#include \"more.h\"\n");
}

void RecordedGpuTest::reportedCaseGetsItsLine_data()
{
    QTest::addColumn<ReportedCase>("reported");
    for (const ReportedCase &reported : reportedCases(Api::Cuda))
        QTest::newRow(qPrintable(reported.file.section('.', 0, 0))) << reported;
}

void RecordedGpuTest::reportedCaseGetsItsLine()
{
    QFETCH(ReportedCase, reported);
    expectFault(*diagnose(QTest::currentDataTag(), caseFile(reported.file), reported.n), reported);
}

void RecordedGpuTest::correctedTwinIsClean()
{
    QFETCH(ReportedCase, reported);
    expectClean(
        *diagnose(q(QTest::currentDataTag()) + ".fixed", caseFile(reported.twin()), reported.n));
}

void RecordedGpuTest::markedLinesAreNamed_data()
{
    QTest::addColumn<MarkedKernel>("kernel");
    for (const MarkedKernel &kernel : markedKernels("more.h", Api::Cuda))
        QTest::newRow(qPrintable(kernel.name)) << kernel;
}

void RecordedGpuTest::markedLinesAreNamed()
{
    QFETCH(MarkedKernel, kernel);
    expectMarkedFaults(*diagnose(kernel.name, m_box.path("more.cu"), "250", kernel.options), kernel,
                       "more.h");
}

void RecordedGpuTest::checksOfCudaAloneNameTheirLines_data()
{
    // These cover the host's part of each check. DiagnosisTest runs the whole file on a GPU.
    const QStringList recorded{"bad_masks",       "shifts",        "stalled_sums",   "ends_of_rows",
                               "in_library_code", "one_late_race", "short_quotients"};
    QTest::addColumn<MarkedKernel>("kernel");
    for (const MarkedKernel &kernel : markedKernels("cuda/checks.cu", Api::Cuda)) {
        if (recorded.contains(kernel.name))
            QTest::newRow(qPrintable(kernel.name)) << kernel;
    }
}

void RecordedGpuTest::checksOfCudaAloneNameTheirLines()
{
    QFETCH(MarkedKernel, kernel);
    expectMarkedFaults(*diagnose(kernel.name, caseFile("cuda/checks.cu"), "250", kernel.options),
                       kernel, "checks.cu");
}

void RecordedGpuTest::findingsGiveValuesAndWorkItems()
{
    const QString file = m_box.write("plane.cu", R"(
        __global__ void plane(const float *in, float *out) {
            int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
            float big = exp(x == 5 && y >= 3 ? 93.2f : in[8 * y + x]);
            out[8 * y + x] = big / big + in[8 * y + x + (x == 7 && y == 7)];
        })");
    const auto kwb =
        diagnose("plane", file, "8",
                 {"--global", "8,8", "--local", "4,4", "--arg", "in=64", "--arg", "out=64"});
    QCOMPARE(faultsOf(*kwb).join(' '), "out-of-bounds:5 fp-overflow:4 fp-invalid:5");
    const QJsonValue findings = kwb->point()["findings"];
    QCONTAINS(findings[0]["message"].toString(), "in[64]");
    QCOMPARE(findings[0]["work_item"], QJsonArray({7, 7, 0}));
    QCONTAINS(findings[1]["message"].toString(), "exp(93.2)");
    QCOMPARE(findings[1]["work_item"][0], 5);
    QCOMPARE(findings[1]["count"], 5);
}

void RecordedGpuTest::aLaterLaunchIsChecked()
{
    const QString scenario =
        writeScenario(m_box, Api::Cuda, R"(KERNEL first(GLOBAL float *d) { d[ID] = (long)ID - 70; }
        KERNEL second(GLOBAL const float *d, GLOBAL float *out) { out[ID] = 1 / d[ID]; })",
                      R"(
        launch = [{ kernel = 'first', args = ['d'] }, { kernel = 'second', args = ['d', 'out'] }]
        buffers.d = { type = 'float', count = 'n' }
        buffers.out = { type = 'float', count = 'n' })");
    const auto kwb = diagnose("two_launches", scenario, "256");
    QVERIFY2(faultsOf(*kwb) == QStringList("fp-div-by-zero:3"), qPrintable(transcriptOf(*kwb)));
    QCOMPARE(kwb->point()["findings"][0]["work_item"][0], 70);
    QCOMPARE(kwb->point()["findings"][0]["count"], 1);
}

void RecordedGpuTest::aCrashGetsItsLine()
{
    const QString file = writeKernel(m_box, Api::Cuda, R"(KERNEL stray(GLOBAL float *out) {
        out[ID == 130 ? 1ull << 40 : ID] = 1;
    })");
    const auto kwb =
        diagnose("stray", file, "256", {"--global", "n", "--local", "64", "--arg", "out=n:zero"});
    QVERIFY2(faultsOf(*kwb) == QStringList("out-of-bounds:3"), qPrintable(transcriptOf(*kwb)));
    QCOMPARE(kwb->point()["findings"][0]["work_item"][0], 130);
    QCOMPARE(kwb->statuses(), "crash");
    QCONTAINS(transcriptOf(*kwb), "CUDA_ERROR_ILLEGAL_ADDRESS");
}

void RecordedGpuTest::aMisalignedStoreGetsItsLine()
{
    const QString file = writeKernel(m_box, Api::Cuda, R"(KERNEL misaligned(GLOBAL char *out) {
        *(float *)(out + 4 * ID + 1) = 1;
    })");
    const auto kwb = diagnose("misaligned", file, "256",
                              {"--global", "n", "--local", "64", "--arg", "out=4*n+4:zero"});
    QCOMPARE(kwb->statuses(), "crash");
    QCOMPARE(kwb->status(), 1);
    QCONTAINS(transcriptOf(*kwb), "CUDA_ERROR_MISALIGNED_ADDRESS");
    QVERIFY2(faultsOf(*kwb) == QStringList("misaligned:3"), qPrintable(transcriptOf(*kwb)));
    QCONTAINS(transcriptOf(*kwb), "Writes 4 bytes at out[1]");
}

void RecordedGpuTest::aCrashWithoutALineIsStillReported()
{
    const QString file =
        writeKernel(m_box, Api::Cuda, "KERNEL stops(GLOBAL float *out) { __trap(); }");
    const auto kwb =
        diagnose("stops", file, "64", {"--global", "n", "--local", "64", "--arg", "out=n:zero"});
    QCOMPARE(kwb->statuses(), "crash");
    QCOMPARE(kwb->status(), 1);
    QCONTAINS(transcriptOf(*kwb), "CUDA_ERROR_LAUNCH_FAILED");
    QVERIFY2(faultsOf(*kwb).isEmpty(), qPrintable(transcriptOf(*kwb)));
}

void RecordedGpuTest::aHangGetsItsLoop()
{
    const QString file = writeKernel(m_box, Api::Cuda, longLoopKernel);
    const auto kwb =
        diagnose("endless", file, "128",
                 {"--global", "n", "--local", "64", "--arg", "out=n:zero", "--watchdog", "1s"});
    QVERIFY2(faultsOf(*kwb) == QStringList("timeout:5"), qPrintable(transcriptOf(*kwb)));
    QCOMPARE(kwb->point()["findings"][0]["work_item"][0], 70);
}

void RecordedGpuTest::otherInputIsRefused()
{
    if (isRecording())
        QSKIP("This tests the replay.");
    const auto kwb = start("block_bins.fixed",
                           {caseFile("block_bins.fixed.cu"), "--range", "256", "--seed", "2"});
    QCONTAINS(kwb->err(), "the GPU was never asked 'launch");
    QCOMPARE(kwb->status(), 1);
}

QTEST_GUILESS_MAIN(RecordedGpuTest)

#include "RecordedGpuTest.moc"
