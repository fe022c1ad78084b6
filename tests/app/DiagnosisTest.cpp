#include "support/DeviceFixture.h"
#include "support/DiagnosisCases.h"

#include <QRegularExpression>
#include <QThread>

#include <deque>
#include <thread>

using namespace kwb;
using namespace kwb::test;

/// Tests that `kwb diagnose` finds the line of each fault, and no fault in a correct kernel.
class DiagnosisTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void faultyCasesGetTheirLineAndFixedCasesAreClean();
    void openClCasesAreFoundOnCudaToo();
    void cudaChecksChangeNoResult();
    void exactlyTheMarkedLinesAreReported();
    void messagesUseSourceNamesAndHideSimulatorDetails();
    void findingGivesOperandsWorkItemCountAndCause();
    void faultInOneWorkItemOfTenMillionIsFound();
    void timeoutNamesTheLongLoopAmongNestedLoops();
    void exhaustedBudgetIsReportedAsPartialCoverage();
    void secondLaunchIsCheckedWithTheFirstLaunchsOutput();
    void faultyBuiltInScenariosShowTheirFaults();
    void correctedScenariosHaveNoError();
    void overflowInALogisticFunctionIsNoFault();
    void patternChecksRunWithoutOclgrind();

private:
    using Check = std::function<void(Kwb &)>;
    /// Starts a diagnosis in the background. Several diagnoses run at once, and `check` is called
    /// once the diagnoses that started earlier have been checked.
    void queue(const QString &target, const QString &n, const QStringList &options, Check check);
    /// Queues a diagnosis of each kernel in the case file `name`. `target` is that file, or a file
    /// that includes it.
    void queueMarkedKernels(const QString &name, const QString &target);
    /// Waits for the oldest diagnoses and checks them, until at most `keepRunning` remain.
    void drain(std::size_t keepRunning = 0);

    Sandbox m_box;
    std::deque<std::pair<std::unique_ptr<Kwb>, Check>> m_running;
};

void DiagnosisTest::queue(const QString &target, const QString &n, const QStringList &options,
                          Check check)
{
    m_running.emplace_back(study("diagnose", target, n, options), std::move(check));
    drain(std::max(1, QThread::idealThreadCount() / 2));
}

void DiagnosisTest::drain(std::size_t keepRunning)
{
    for (; m_running.size() > keepRunning; m_running.pop_front())
        m_running.front().second(*m_running.front().first);
}

void DiagnosisTest::faultyCasesGetTheirLineAndFixedCasesAreClean()
{
    int tried = 0;
    for (const ReportedCase &reported : reportedCases(m_api)) {
        const bool hangs = reported.kind == "timeout";
        if (hangs && (m_gpu || loopsAreLimited()))
            continue;
        ++tried;
        queue(caseFile(reported.file), reported.n,
              {"--watchdog", m_gpu ? "5s" : "500ms", "--budget", hangs ? "3s" : "2min"},
              [reported](Kwb &kwb) { expectFault(kwb, reported); });
        queue(caseFile(reported.twin()), reported.n, {"--budget", "2min"}, expectClean);
    }
    drain();
    QVERIFY(tried >= 3);
}

void DiagnosisTest::openClCasesAreFoundOnCudaToo()
{
    if (m_api != Api::Cuda)
        QSKIP("This test is for CUDA only.");
    for (ReportedCase reported : reportedCases(Api::OpenCl)) {
        // A GPU runs all groups of a small launch at once, so that none waits for ever.
        const QString n = reported.file == "stage_relay.cl" ? "1e6" : reported.n;
        QStringList options{"--build-option=-default-device", "--watchdog",
                            reported.kind == "timeout" ? "500ms" : "5s"};
        if (reported.file == "point_ranges.cl") // A guess would make room for the float4.
            options << "--arg"
                    << "xyz=3*n";
        reported.advice.clear();
        queue(writeAsCuda(m_box, reported.file), n, options,
              [reported](Kwb &kwb) { expectFault(kwb, reported); });
        queue(writeAsCuda(m_box, reported.twin()), n, options, expectClean);
    }
    drain();
}

void DiagnosisTest::cudaChecksChangeNoResult()
{
    if (m_api != Api::Cuda)
        QSKIP("This test is for CUDA only.");
    // While the second launch is checked, the first runs plain. The second divides by zero wherever
    // its own result differs.
    const QString scenario = writeScenario(m_box, m_api, R"(
        __device__ float mixed(const float *x, u64 i) { return sinf(x[i]) / (1 + sqrtf(x[i ^ 1])); }
        KERNEL k(const float *x, u32 *bits, int compares) {
            __shared__ float tile[64];
            tile[threadIdx.x] = mixed(x, ID);
            __syncthreads();
            float total = 0;
            for (int k = 0; k < 64; ++k)
                total = fmaf(tile[k], x[ID], total);
            u32 result = __float_as_uint(total + __shfl_xor_sync(~0u, total, 1)) << (ID & 3);
            bits[ID] = compares ? 1 / (compares - (result != bits[ID])) : result;
        })",
                                           R"(
        launch = [{ kernel = 'k', local = 64, args = ['x', 'bits', 0] },
                  { kernel = 'k', local = 64, args = ['x', 'bits', 1] }]
        buffers.x = { type = 'float', count = 'n', fill = 'random' }
        buffers.bits = { type = 'uint', count = 'n' })");
    expectClean(*study("diagnose", scenario, "65536"));
}

void DiagnosisTest::queueMarkedKernels(const QString &name, const QString &target)
{
    for (const MarkedKernel &kernel : markedKernels(name, m_api)) {
        // Mesa never finishes compiling a write to constant memory.
        const bool takesDoubles =
            kernel.firstLine.contains("const double *") || kernel.firstLine.contains("Padded *");
        if ((takesDoubles && !hasDouble()) ||
            (kernel.name == "writes_constant_memory" && m_driver.startsWith("rusticl")))
            continue;
        queue(target, "250", kernel.options + QStringList{"--budget", "2min", "--watchdog", "10s"},
              [name, kernel](Kwb &kwb) { expectMarkedFaults(kwb, kernel, name); });
    }
}

void DiagnosisTest::exactlyTheMarkedLinesAreReported()
{
    m_box.write("more.h", linesOfCaseFile("more.h").join('\n').toUtf8());
    queueMarkedKernels(
        "more.h", m_box.write(m_api == Api::Cuda ? "more.cu" : "more.cl", "#include \"more.h\"\n"));
    if (m_api == Api::Cuda)
        queueMarkedKernels("cuda/checks.cu", caseFile("cuda/checks.cu"));
    // These files run only on the CPU: Oclgrind checks them, and some kernels would hang a GPU.
    for (const QString name : {"arithmetic.cl", "memory.cl", "ordering.cl", "tails.cl"}) {
        if (!m_gpu)
            queueMarkedKernels(name, caseFile(name));
    }
    drain();
}

void DiagnosisTest::messagesUseSourceNamesAndHideSimulatorDetails()
{
    if (m_gpu)
        QSKIP("This test checks the messages for PoCL and Oclgrind.");
    const QString file = m_box.write("words.cl", R"(
        __kernel void overhang(__global const float *length, __global float *out, int step) {
            out[get_global_id(0)] = vload4(0, length + step).x + sqrt(sqrt(-out[0] - 1) + 1);
        }
        __kernel void unknown_to_oclgrind(__global uint *out) {
            out[0] = __builtin_bitreverse32(out[0]);
        }
        __kernel void by_bytes(__global uint *p, int offset) {
            p[0] = vload4(0, (__global uchar *)p + offset).x;
        }
        __kernel void no_line(__global float *out) { out[get_global_id(0)] = -NAN; })");
    queue(file, "1", {"--kernel", "overhang", "--arg", "length=8", "--arg", "step=5"},
          [](Kwb &kwb) {
              QCONTAINS(transcriptOf(kwb),
                        "Reads 16 bytes starting at length[5], and so goes 4 bytes past the end: "
                        "'length' has 8 elements.");
              QVERIFY2(!kwb.err().contains("OCLGRIND") && !kwb.out().contains("_cl_"),
                       qPrintable(transcriptOf(kwb)));
          });
    queue(file, "1", {"--kernel", "by_bytes", "--arg", "p=2", "--arg", "offset=5"}, [](Kwb &kwb) {
        QCONTAINS(transcriptOf(kwb),
                  "Reads 4 bytes starting at byte 1 of p[1], and so goes 1 byte past the end");
    });
    queue(file, "1", {"--kernel", "unknown_to_oclgrind"}, [](Kwb &kwb) {
        QCONTAINS(transcriptOf(kwb), "llvm.bitreverse");
        QVERIFY2(!kwb.err().contains("OCLGRIND"), qPrintable(transcriptOf(kwb)));
    });
    queue(file, "1", {"--kernel", "no_line"}, [](Kwb &kwb) {
        QCONTAINS(kwb.out(), "allow_non_finite");
        QVERIFY(!kwb.out().contains("Diagnose names") && !kwb.out().contains("-nan"));
    });
    drain();
}

void DiagnosisTest::findingGivesOperandsWorkItemCountAndCause()
{
    const QString file =
        writeKernel(m_box, m_api, R"(KERNEL k(GLOBAL const float *x, GLOBAL float *out, int n) {
        float big = exp(ID % 10 == 3 ? 93.2f : x[ID]);
        out[ID] = big / big + x[ID + (ID == 99)];
    })");
    const auto kwb = study("diagnose", file, "100", {"--local", "10"});
    QCOMPARE(faultsOf(*kwb).join(' '), "out-of-bounds:4 fp-overflow:3 fp-invalid:4");
    const QJsonValue findings = kwb->point()["findings"];
    QCONTAINS(findings[0]["message"].toString(), "Reads x[100], but 'x' has 100 elements");
    QCONTAINS(findings[0]["advice"].toString(), "size of 'x' was guessed");
    QCOMPARE(findings[1]["message"], "exp(93.2) overflowed.");
    QCOMPARE(findings[1]["work_item"], QJsonArray({3, 0, 0}));
    QCOMPARE(findings[1]["count"], 10);
    QCONTAINS(findings[2]["advice"].toString(), "follows from the fp-overflow at line 3");
    QVERIFY(!study("diagnose", file, "100", {"--local", "10", "--arg", "x=100"})
                 ->out()
                 .contains("guessed"));
}

void DiagnosisTest::faultInOneWorkItemOfTenMillionIsFound()
{
    // The kernel writes in reverse order, so the NaN's index differs from the work-item's id.
    const QString file =
        writeKernel(m_box, m_api, R"(KERNEL k(GLOBAL float *out, int n, int stray) {
        float d = (long)ID - 6543210;
        if (ID < n) out[n - 1 - ID + (d == 0 && stray ? (long)n << 20 : 0)] = stray ? 1 : d / d;
    })");
    for (const bool stray : {false, true}) {
        const auto kwb = study("diagnose", file, "1e7",
                               {"--arg", "out=n", "--arg", stray ? "stray=1" : "stray=0"});
        QVERIFY2(faultsOf(*kwb) == QStringList(stray ? "out-of-bounds:4" : "fp-invalid:4"),
                 qPrintable(transcriptOf(*kwb)));
        QCOMPARE(kwb->point()["findings"][0]["work_item"][0], 6'543'210);
    }
}

void DiagnosisTest::timeoutNamesTheLongLoopAmongNestedLoops()
{
    SKIP_IF_LOOPS_ARE_LIMITED();
    const QString file = writeKernel(m_box, m_api, longLoopKernel);
    const auto kwb = study("diagnose", file, "256", {"--watchdog", "300ms", "--budget", "4s"});
    QVERIFY2(faultsOf(*kwb) == QStringList("timeout:5"), qPrintable(transcriptOf(*kwb)));
    QCOMPARE(kwb->point()["findings"][0]["work_item"][0], 70);
}

void DiagnosisTest::exhaustedBudgetIsReportedAsPartialCoverage()
{
    const QString file = writeKernel(
        m_box, m_api, "KERNEL k(GLOBAL u32 *out) { u32 x = 1; SPIN(x, 500000); out[ID] = x; }");
    const auto slow = study("diagnose", file, m_gpu ? "1e7" : "128", {"--budget", "1500ms"});
    QVERIFY2(slow->status() == 0, qPrintable(transcriptOf(*slow)));
    QVERIFY(!slow->series()["summary"].toString().contains("Every work-group"));
    QCONTAINS(transcriptOf(*slow), "time budget");

    const auto large =
        study("diagnose", "square/basic", "1e7", {"--memory-budget", "100 MB", "--budget", "3s"});
    QCOMPARE(large->status(), 0);
    QCONTAINS(transcriptOf(*large), "not-run:0 Patterns");
    QCONTAINS(transcriptOf(*large), "memory budget");
}

void DiagnosisTest::secondLaunchIsCheckedWithTheFirstLaunchsOutput()
{
    const QString scenario =
        writeScenario(m_box, m_api, R"(KERNEL first(GLOBAL float *d) { d[ID] = (long)ID - 700000; }
        KERNEL second(GLOBAL const float *d, GLOBAL float *out) { out[ID] = 1 / d[ID]; })",
                      R"(
        launch = [{ kernel = 'first', args = ['d'] }, { kernel = 'second', args = ['d', 'out'] }]
        buffers.d = { type = 'float', count = 'n' }
        buffers.out = { type = 'float', count = 'n' })");
    const auto kwb = study("diagnose", scenario, "2^20", {"--budget", m_gpu ? "30s" : "10s"});
    QVERIFY2(faultsOf(*kwb) == QStringList("fp-div-by-zero:3"), qPrintable(transcriptOf(*kwb)));
    QCOMPARE(kwb->point()["findings"][0]["count"], 1);
}

void DiagnosisTest::faultyBuiltInScenariosShowTheirFaults()
{
    queue("bigint-add/original", "10", {}, [this](Kwb &kwb) {
        QVERIFY2(
            faultsOf(kwb).join(' ').contains(QRegularExpression("^uninitialised:\\d+ race:\\d+$")),
            qPrintable(transcriptOf(kwb)));
        const QJsonValue otherAccess = kwb.point()["findings"][1]["related"][0];
        QCOMPARE(otherAccess["line"].toInt(), m_api == Api::Cuda ? 18 : 16);
        QCONTAINS(otherAccess["text"].toString(), "reads ");
    });
    for (const QString form : {"pow", "powr", "pown", "loop", "exp-log", "exp-log1p"}) {
        queue("pow/" + form, "10", {}, [form](Kwb &kwb) {
            QVERIFY2(transcriptOf(kwb).contains(QRegularExpression(
                         form.startsWith("pow") ? R"(fp-underflow:\d+ pow\w?\(1e-05, 1000\))"
                                                : "fp-underflow")),
                     qPrintable(transcriptOf(kwb)));
            QVERIFY(form != "pow" || !kwb.out().contains("follows from the fp-underflow"));
        });
    }
    drain();
}

void DiagnosisTest::correctedScenariosHaveNoError()
{
    for (const std::string &id : builtIns().ids()) {
        if (id.starts_with("sieve/") && loopsAreLimited())
            continue;
        if (id.ends_with("/fixed") || id.ends_with("/tuned"))
            queue(q(id), id.starts_with("bigint") ? "40" : "2e4",
                  {"--budget", m_gpu ? "30s" : "8s"}, [](Kwb &kwb) {
                      QVERIFY2(kwb.status() == 0 && !transcriptOf(kwb).contains("not-run:0 Ocl") &&
                                   !transcriptOf(kwb).contains("not-run:0 Checks"),
                               qPrintable(transcriptOf(kwb)));
                  });
    }
    drain();
}

void DiagnosisTest::overflowInALogisticFunctionIsNoFault()
{
    m_box.write("more.h", linesOfCaseFile("more.h").join('\n').toUtf8());
    const QString file =
        m_box.write(m_api == Api::Cuda ? "logistic.cu" : "logistic.cl", R"(#include "more.h"
        KERNEL logistic(GLOBAL const float *x, GLOBAL float *out) {
            out[ID] = 1 / (1.f + exp(200 * x[ID]));
            out[ID] += exp(200 * x[ID]) / (exp(200 * x[ID]) + 1);
        })");
    const QString transcript = transcriptOf(
        *study("diagnose", file, "250", {"--kernel", "logistic", "--arg", "x=:random(0,1)"}));
    QCONTAINS(transcript, "fp-overflow:4 ");
    QVERIFY2(!transcript.contains("fp-overflow:3 "), qPrintable(transcript));
}

void DiagnosisTest::patternChecksRunWithoutOclgrind()
{
    if (m_api == Api::Cuda)
        QSKIP("CUDA needs no Oclgrind.");
    const QString worker = m_box.path("kwb-worker-opencl");
    QFile::copy(q((binFolder() / "kwb-worker-opencl").string()), worker);
    qputenv("LD_LIBRARY_PATH", (binFolder() / "../lib").c_str());
    const auto diagnoseWithoutOclgrind = [&](const QString &target,
                                             const QStringList &options = {}) {
        return transcriptOf(
            *study("diagnose", target, "250", options + QStringList{"--worker-dir", m_box.path()}));
    };
    const QString file = m_box.write("more.cl", linesOfCaseFile("more.h").join('\n').toUtf8());
    // Load every core: the pattern must reach each thread of a CPU driver, even if the thread has
    // to wait for a core. On a loaded machine, the pattern is not reliable on Mesa and on Intel.
    const bool isReliable = !m_driver.startsWith("rusticl") && !m_driver.startsWith("Intel");
    std::vector<std::jthread> load(isReliable ? 2 * std::thread::hardware_concurrency() : 0);
    for (std::jthread &thread : load) {
        thread = std::jthread([](const std::stop_token &stop) {
            while (!stop.stop_requested()) {
            }
        });
    }
    for (int attempt = 0; attempt < 3; ++attempt) {
        const QString unset = diagnoseWithoutOclgrind(file, {"--kernel", "unset_tile"});
        // Intel's runtime keeps local memory on its threads' stacks, where no pattern survives.
        QCONTAINS(unset, m_driver.startsWith("Intel")
                             ? "does not keep the patterns in local memory"
                             : "uninitialised:0 out[63] depends on what local memory held");
        QCONTAINS(unset, "apt install oclgrind");
        QCONTAINS(unset, "The parser kwb-clang is not installed.");
    }
    load.clear();
    QCONTAINS(diagnoseWithoutOclgrind(file, {"--kernel", "writes_past_the_end"}),
              "out-of-bounds:0 Writes out[250]");
    QCONTAINS(diagnoseWithoutOclgrind(caseFile("heat_step.cl")),
              "next[0] depends on memory just outside a buffer");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<DiagnosisTest>(argc, argv);
}

#include "DiagnosisTest.moc"
