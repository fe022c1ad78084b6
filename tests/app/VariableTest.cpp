#include "support/DeviceFixture.h"
#include "support/NpyFile.h"
#include "support/ValuesText.h"
#include "support/VariableStandard.h"

using namespace kwb;
using namespace kwb::test;

/// Tests kernels that use __constant__ and __device__ variables, or program-scope ones in OpenCL.
/// The class is declared before any raw string, since moc cannot read past one.
class VariableTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void init();
    void aDriverThatHidesVariablesSaysSo();
    void keepsInitialValuesUnlessSet();
    void isRestoredBeforeEachSampleAndSharedByChunks();
    void isSharedByLaunchesEvenIfUnlisted();
    void aReferenceRunHasItsOwnVariables();
    void saysWhatTheHostWouldSet();
    void blamesNoKernelForAnUnsetVariable();
    void takesRawBytesAndKeepsTheRest();
    void isScannedAndTuned();
    void refusesWhatDoesNotFit();
    void aDiagnosisSeesTheValues();
    void findsEveryKindOfCudaVariable();
    void aPointerVariableGetsABuffer();

private:
    /// Writes a kernel file, in which SHARED and SETTING declare a writable and a constant
    /// variable.
    QString kernel(const QByteArray &code) const;
    QString scenario(const QByteArray &code, const QByteArray &body) const;
    QStringList standard() const;
    /// Runs the target, and returns the buffer's values or else the reason for the failure.
    template <class T = int>
    QString dump(const QString &target, const QString &buffer, const QStringList &options = {},
                 const QString &n = "4") const;
    bool hidesVariables() const { return m_driver.contains("Computing Language 3."); }

    Sandbox m_box;
};

namespace {

const QByteArray declarations = R"(
#ifdef __CUDACC__
#define SHARED __device__
#define SETTING __constant__
#define ADD atomicAdd
#define GROUPS gridDim.x
#else
#define SHARED __global
#define SETTING __global
#define ADD atomic_add
#define GROUPS get_num_groups(0)
#endif
)";

const QByteArray scaling = R"(
SETTING int gain = 3;
SETTING int table[4] = {1, 2, 3, 4};
KERNEL k(GLOBAL int *out) { out[ID] = gain * table[ID % 4]; }
)";

const QByteArray counting = R"(
SHARED int total = 5;
KERNEL k(GLOBAL int *out) { ADD(&total, 1); }
KERNEL twice(GLOBAL int *out) { ADD(&total, 2); }
KERNEL show(GLOBAL int *out) { out[ID] = total + GROUPS; }
)";

} // namespace

QString VariableTest::kernel(const QByteArray &code) const
{
    return writeKernel(m_box, m_api, declarations + code);
}

QString VariableTest::scenario(const QByteArray &code, const QByteArray &body) const
{
    return writeScenario(m_box, m_api, declarations + code, body);
}

QStringList VariableTest::standard() const
{
    return m_api == Api::OpenCl ? QStringList{"--build-option=" + variableStandard(m_driver)}
                                : QStringList();
}

template <class T>
QString VariableTest::dump(const QString &target, const QString &buffer, const QStringList &options,
                           const QString &n) const
{
    const auto kwb =
        study("run", target, n,
              standard() + options +
                  QStringList{"--samples", "3", "--dump", buffer + '=' + m_box.path("dump.npy")});
    if (kwb->status() != 0)
        return kwb->err() + kwb->out();
    return valuesText<T>(npyItems(m_box.read("dump.npy").toStdString()));
}

void VariableTest::init()
{
    if (m_driver.startsWith("rusticl"))
        QSKIP("The driver has no OpenCL C 2.0.");
    if (hidesVariables() != (QByteArray(QTest::currentTestFunction()).startsWith("aDriverThat")))
        QSKIP("Only PoCL 3 hides its variables from other kernels.");
}

void VariableTest::aDriverThatHidesVariablesSaysSo()
{
    QCOMPARE(dump(kernel(scaling), "out"), "3 6 9 12");
    QCONTAINS(dump(kernel(scaling), "out", {"--arg", "gain=2"}),
              "'gain' cannot be set or read. This driver gives each kernel a copy of its own");
    Kwb kwb(QStringList{"run", kernel(counting), "--kernel", "k", "--range", "4"} + standard());
    QCONTAINS(kwb.out().simplified(), "'total' is not restored between samples");
}

void VariableTest::keepsInitialValuesUnlessSet()
{
    const QString file = kernel(scaling);
    QCOMPARE(dump(file, "out"), "3 6 9 12");
    QCOMPARE(dump(file, "table"), "1 2 3 4");
    QCOMPARE(dump(file, "out", {"--arg", "gain=2*n"}), "8 16 24 32");
    QCOMPARE(dump(file, "out", {"--arg", "table={4,3}"}), "12 9 0 0");
    QCOMPARE(dump(file, "out", {"--arg", "table=2:7"}), "21 21 9 12");
    const std::string values = npyFile("'<i4'", "(4,)", bytesOf(std::vector{5, 6, 7, 8}));
    const QString array = m_box.write("table.npy", QByteArray::fromStdString(values));
    QCOMPARE(dump(file, "out", {"--arg", "table=@" + array}, "8"), "15 18 21 24 15 18 21 24");

    // A scenario need not list the variable, and kwb init writes what was set.
    const QString plain = scenario(scaling, "buffers.out = { type = 'int', count = 'n' }\n"
                                            "launch = [{ kernel = 'k', args = ['out'] }]");
    QCOMPARE(dump(plain, "out", {"--arg", "gain=-1"}), "-1 -2 -3 -4");
    Kwb init(QStringList{"init", file, "--device", m_device, "--arg", "gain=10"} + standard());
    QCOMPARE(dump(m_box.write("saved.toml", init.out().toUtf8()), "out"), "10 20 30 40");
}

void VariableTest::isRestoredBeforeEachSampleAndSharedByChunks()
{
    const QStringList options{"--kernel", "k", "--compare-unchunked"};
    QCOMPARE(dump(kernel(counting), "total", options, "4096"), "4101");
    QCOMPARE(run(kernel(counting), "4096", standard() + options)->point()["check"], "passed");
}

void VariableTest::isSharedByLaunchesEvenIfUnlisted()
{
    const QString file = scenario(counting, R"(
buffers.out = { type = "int", count = 2 }
launch = [{ kernel = "k", global = [256], args = ["out"] },
          { kernel = "show", global = [2], local = [1], args = ["out"] }])");
    QCOMPARE(dump(file, "out"), "263 263");
    const auto diagnosis = study("diagnose", file, "4", standard());
    QVERIFY2(diagnosis->status() == 0, qPrintable(diagnosis->out()));
}

void VariableTest::aReferenceRunHasItsOwnVariables()
{
    const QStringList options = standard() + QStringList{"--kernel", "k", "--reference"};
    QCOMPARE(run(kernel(counting), "64", options + QStringList{"k"})->point()["check"], "passed");
    QCONTAINS(run(kernel(counting), "64", options + QStringList{"twice"})->out(),
              "total[0] is 69, but should be 133");
}

void VariableTest::saysWhatTheHostWouldSet()
{
    const QString file = kernel(R"(
typedef struct { int a; int b; } Pair;
SETTING int weights[3];
SETTING int n;
SETTING Pair pair;
SETTING int zero = 0;
KERNEL k(GLOBAL int *out) { out[ID] = weights[ID % 3] + n + zero + pair.a + 10 * pair.b; })");
    QCOMPARE(dump(file, "out"), "0 0 0 0");
    QCOMPARE(dump(file, "out", {"--arg", "n=2", "--arg", "weights={1,2}"}), "3 4 2 3");
    QCOMPARE(dump(file, "out", {"--arg", "pair.b=2"}), "20 20 20 20");
    Kwb kwb(QStringList{"run", file, "--device", m_device, "--range", "4", "--arg", "n=0", "--arg",
                        "pair=0"} +
            standard());
    QCONTAINS(kwb.out().simplified(),
              "The variable 'weights' is zero, because it has no initialiser and nothing sets it. "
              "If your program sets it, do so here. Try --arg 'weights={A, B, ...}'.");
}

void VariableTest::blamesNoKernelForAnUnsetVariable()
{
    const QString file =
        kernel("SETTING int stride;\nKERNEL k(GLOBAL int *out) { out[ID * stride] = ID; }");
    const auto unset = study("diagnose", file, "64", standard());
    QVERIFY2(unset->status() == 0, qPrintable(unset->out()));
    QCONTAINS(unset->out().simplified(), "--arg 'stride=VALUE'");
    const auto zero = study("diagnose", file, "64", standard() + QStringList{"--arg", "stride=0"});
    QCOMPARE(zero->point()["findings"][0]["kind"], "race");
    QVERIFY(!zero->out().contains("unset-variable"));

    const QString dividing =
        kernel("SETTING float scale;\nKERNEL k(GLOBAL float *out) { out[ID] = 1 / scale; }");
    QCONTAINS(run(dividing, "64", standard())->out(), "That may be the cause");
}

void VariableTest::takesRawBytesAndKeepsTheRest()
{
    const QString file = scenario(scaling, R"(
launch = [{ kernel = "k", args = ["out"] }]
[buffers]
out = { type = "int", count = "n" }
symbol1 = { type = "uchar", count = 4, fill = [1, 1], variable = "table" })");
    QCOMPARE(dump(file, "out"), "771 6 9 12");
}

void VariableTest::isScannedAndTuned()
{
    const QString file = kernel("SHARED float last; SETTING float divisor = 1;\n"
                                "KERNEL k(GLOBAL int *out) { if (ID == 0) last = 1 / divisor; }");
    const auto infinite = run(file, "4", standard() + QStringList{"--arg", "divisor=0"});
    QCOMPARE(infinite->statuses(), "non-finite-output");
    QCONTAINS(infinite->out(), "last[0]");
    const auto tuned = run(file, "4", standard() + QStringList{"--arg", "divisor=[1,2]"});
    QCONTAINS(tuned->out(), "last[0] is 0.5, but should be 1");
}

void VariableTest::refusesWhatDoesNotFit()
{
    const QString file = kernel(scaling);
    QCONTAINS(dump(file, "out", {"--arg", "table={1,2,3,4,5}"}),
              "'table' has room for 4 elements of type int, but is given 5");
    QCONTAINS(dump(file, "out", {"--arg", "table=7"}), "'table' is an array of a fixed size");
    QCONTAINS(dump(file, "out", {"--arg", "gain=0.5"}), "int cannot hold 0.5");
    QCONTAINS(dump(file, "out", {"--arg", "gian=1"}), "'gain'");
    const QByteArray body = "launch = [{ kernel = 'k', args = ['out'] }]\n"
                            "buffers.out = { type = 'int', count = 'n' }\n";
    QCONTAINS(
        dump(scenario(scaling, body + "buffers.v = { type = 'int', variable = 'tabel' }"), "v"),
        "has no variable 'tabel'");
    QCONTAINS(
        dump(scenario(scaling, body + "buffers.v = { type = 'long', variable = 'gain' }"), "v"),
        "not a whole number of elements of type long");
}

void VariableTest::aDiagnosisSeesTheValues()
{
    if (m_gpu && m_api == Api::OpenCl)
        QSKIP("Oclgrind examines OpenCL kernels, whatever the device.");
    const QString file =
        kernel("SETTING int shift = 0;\nKERNEL k(GLOBAL int *out) { out[ID + shift] = 1; }");
    const QStringList options = standard() + QStringList{"--arg", "out=n"};
    QCOMPARE(study("diagnose", file, "64", options)->status(), 0);
    const auto faulty = study("diagnose", file, "64", options + QStringList{"--arg", "shift=1"});
    const QJsonValue finding = faulty->point()["findings"][0];
    QCONTAINS(finding["message"].toString(), "Writes out[64], but 'out' has 64 elements");
    QVERIFY(finding["line"].isDouble());
}

void VariableTest::findsEveryKindOfCudaVariable()
{
    if (m_api != Api::Cuda)
        QSKIP("These variables exist only in CUDA.");
    const QString file = kernel(R"(
struct Pair { int a; short b; };
namespace ns { static __constant__ int inner = 1; namespace { __device__ int hidden[2][2] = {2}; } }
__managed__ int managed = 3;
__constant__ Pair pair = {4, 5};
template <class T> __constant__ T ofType = 6;
__device__ int *alias = &ns::hidden[1][1];
__device__ int plusOne(int x) { return x + 1; }
__device__ int (*function)(int) = plusOne;
KERNEL k(int *out) {
    static int calls;
    out[0] = ns::inner; out[1] = ns::hidden[0][0]; out[2] = managed; out[3] = pair.a + pair.b;
    out[4] = ofType<int>; out[5] = function(*alias); out[6] = ++calls;
})");
    const QStringList launch{"--arg", "out=7", "--global", "1"};
    QCOMPARE(dump(file, "out", launch), "1 2 3 9 6 1 1");
    QCOMPARE(
        dump(file, "out",
             launch + QStringList{"--arg", "ns::inner=10", "--arg", "hidden=iota(20)", "--arg",
                                  "managed=30", "--arg", "pair={30,10}", "--arg", "ofType=50"}),
        "10 20 30 40 50 24 1");
    const auto diagnosis = study("diagnose", file, "4", launch);
    QVERIFY2(diagnosis->status() == 0, qPrintable(diagnosis->out()));
}

void VariableTest::aPointerVariableGetsABuffer()
{
    if (m_api != Api::Cuda)
        QSKIP("An OpenCL program cannot set a pointer variable from the host.");
    const QString file = kernel(R"(
struct Grid { const int *cells; int width; };
__constant__ Grid grid;
__device__ int *bias;
KERNEL k(int *out) { if (ID < grid.width) out[ID] = grid.cells[ID] * 0 + grid.width + bias[ID]; })");
    QCOMPARE(dump(file, "out", {"--arg", "bias=n:iota"}), "4 5 6 7");
    QCOMPARE(dump(file, "out", {"--arg", "grid.width=2", "--arg", "bias=out", "--arg", "out=4:10"}),
             "12 12 10 10");
    const auto diagnosis = study("diagnose", file, "64");
    QVERIFY2(diagnosis->status() == 0, qPrintable(diagnosis->out()));
    QCONTAINS(study("diagnose", file, "64", {"--arg", "bias=n-1"})->out(), "Reads bias[63]");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<VariableTest>(argc, argv);
}

#include "VariableTest.moc"
