#include "support/DeviceFixture.h"
#include "support/DiagnosisCases.h"

#include <QProcess>

#include <cstring>

using namespace kwb;
using namespace kwb::test;

/// Tests pointers in structs and buffers, sub-buffers, shared buffers, null and raw bytes.
class PointerTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void aParameterStructIsGuessedAndCanBeCorrected();
    void aMatrixByValueIsGuessed();
    void rowsAreOutputsAndAddressesDoNotShow();
    void linkedListsEnd();
    void argumentsShareABufferOrAreNull();
    void rawBytesHoldPointers();
    void swapsMoveStoredPointers();
    void membersByValueFollowSwapsAndSteps();
    void faultsThroughStoredPointersGetTheirLine();
    void faultsThroughArgumentsGetTheirLine();
    void aSecondLaunchFollowsPointersThatTheFirstStored();
    void aReproducerStoresThePointers();

private:
    /// The result `total` of a run, or else the run's transcript.
    QString totalOf(const QString &scenario, const QString &n, const QStringList &options = {});
    /// The bytes of a buffer after a run, without the file's header.
    QByteArray dumpOf(const QString &target, const QString &n, const QString &buffer,
                      const QStringList &options = {});
    QString writeRawScenario();
    /// Writes, builds and runs a reproducer, and returns its output.
    QString reproduce(const QString &scenario, const QString &n);

    Sandbox m_box;
};

namespace {

constexpr const char *scaleKernel = R"(
    typedef struct { char tag; GLOBAL const float *in; GLOBAL float *out; int n; float gain; } Job;
    KERNEL k(GLOBAL const Job *job) {
        if (ID < job->n)
            job->out[2 * ID + EXTRA] = job->gain * job->in[ID];
    })";

constexpr const char *shiftKernel = R"(
    KERNEL k(GLOBAL const int *a, GLOBAL int *b, GLOBAL const int *bias, int n) {
        if (ID + 1 < n)
            b[ID] = a[ID + STEP] + (ALWAYS || bias ? bias[ID] : 7);
    })";

template <class T>
T elementOf(const QByteArray &bytes, qsizetype index)
{
    T value{};
    if (bytes.size() >= (index + 1) * qsizetype{sizeof value})
        std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
    return value;
}

} // namespace

QString PointerTest::totalOf(const QString &scenario, const QString &n, const QStringList &options)
{
    const auto kwb = run(scenario, n, options);
    return kwb->status() == 0 ? kwb->point()["results"]["total"].toVariant().toString()
                              : transcriptOf(*kwb);
}

QByteArray PointerTest::dumpOf(const QString &target, const QString &n, const QString &buffer,
                               const QStringList &options)
{
    QFile::remove(m_box.path("dump.npy"));
    const auto kwb =
        run(target, n, options + QStringList{"--dump", buffer + '=' + m_box.path("dump.npy")});
    if (kwb->status() != 0)
        qWarning("%s", qPrintable(transcriptOf(*kwb)));
    const QByteArray file = m_box.read("dump.npy");
    return file.mid(file.indexOf('\n', 10) + 1);
}

void PointerTest::aParameterStructIsGuessedAndCanBeCorrected()
{
    const QString kernel = writeKernel(m_box, m_api, scaleKernel);
    const QString scenario = Kwb({"init", kernel, "--device", m_device, "-D", "EXTRA=1"}).out();
    QCONTAINS(scenario, "{ name = \"in\", type = \"const float*\", offset = 8 }");
    QCONTAINS(scenario, "job = { type = \"Job\", count = 1,");
    QCONTAINS(scenario, "job_out = { type = \"float\", count = \"2 * n\"");
    QCONTAINS(scenario, "\"job.n = n\"");

    const QByteArray out = dumpOf(m_box.write("saved.toml", scenario.toUtf8()), "100", "job_out",
                                  {"--arg", "job.in=n:iota", "--arg", "job.gain=0.5"});
    QCOMPARE(out.size(), 800);
    QCOMPARE(elementOf<float>(out, 199), 49.5F);

    // A fill that the user gives replaces the guessed members, but not the pointers.
    const QStringList filled{"-D", "EXTRA=1", "--arg", "job=:3", "--arg", "job.in=:5"};
    QCOMPARE(elementOf<float>(dumpOf(kernel, "100", "job_out", filled), 5), 15.0F);

    QCOMPARE(run(kernel, "100", {"-D", "EXTRA=1", "--arg", "job.gain=1e38", "--arg", "job.in=:9"})
                 ->statuses(),
             "non-finite-output");
}

void PointerTest::aMatrixByValueIsGuessed()
{
    if (m_api != Api::Cuda)
        QSKIP("OpenCL C does not allow a pointer in a struct that is passed by value.");
    const QString kernel = writeKernel(m_box, m_api, R"(
        struct Matrix { int width; int height; float *elements; };
        __device__ float at(const Matrix m, int row, int column) { return m.elements[row * m.width + column]; }
        KERNEL k(Matrix A, Matrix B, Matrix C) {
            int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
            float sum = 0;
            for (int e = 0; e < A.width; ++e)
                sum += at(A, row, e) * at(B, e, column);
            C.elements[row * C.width + column] = sum;
        })");
    const QByteArray product = dumpOf(kernel, "32", "C_elements",
                                      {"--arg", "A.elements=:2", "--arg", "B.elements=A.elements"});
    QCOMPARE(product.size(), 4096);
    QCOMPARE(elementOf<float>(product, 1023), 128.0F);
    expectClean(*study("diagnose", kernel, "32"));
    // An overrun that another guess of the widths would avoid is only a note, so they are given.
    const auto overrun = study("diagnose", kernel, "32",
                               {"--arg", "B.elements=1000", "--arg", "A.width=32", "--arg",
                                "B.width=32", "--global", "32,32"});
    QVERIFY2(faultsOf(*overrun) == QStringList{"out-of-bounds:4"}, qPrintable(overrun->out()));
}

void PointerTest::rowsAreOutputsAndAddressesDoNotShow()
{
    const QString kernel = writeKernel(m_box, m_api, R"(
        #ifdef WRAPPED
        typedef struct { GLOBAL int *data; } Row;
        #define ROW rows[ID].data
        #else
        typedef GLOBAL int *Row;
        #define ROW rows[ID]
        #endif
        KERNEL k(GLOBAL Row *rows, int n) {
            for (int j = 0; ID < n && j < n; ++j)
                *ROW++ += j;
        })");
    // NVIDIA's OpenCL refuses a pointer to pointers, and other drivers need an option for it.
    const bool isPocl = m_driver.startsWith("Portable");
    QStringList options{"--arg", "rows.data=:iota"};
    if (m_api == Api::OpenCl && !isPocl)
        options << "-D"
                << "WRAPPED";
    const auto checked =
        study("run", kernel, "128", options + QStringList{"--samples", "3", "--compare-unchunked"});
    QVERIFY2(checked->point()["check"] == "passed", qPrintable(transcriptOf(*checked)));
    if (isPocl)
        expectClean(*study("diagnose", kernel, "16", options));
    QCOMPARE(elementOf<int>(dumpOf(kernel, "100", "rows_data", options), 9999), 9999 + 99);
    QCOMPARE(elementOf<quint64>(dumpOf(kernel, "100", "rows", options), 99), (2ULL << 48) + 40000);
}

void PointerTest::linkedListsEnd()
{
    const QString kernel = writeKernel(m_box, m_api, R"(
        typedef struct node { int value; GLOBAL struct node *next; } Node;
        KERNEL k(GLOBAL const Node *nodes, GLOBAL int *lengths, int n) {
            int length = 0;
            for (GLOBAL const Node *at = ID < n ? nodes + ID : 0; at; at = at->next)
                ++length;
            if (ID < n)
                lengths[ID] = length;
        })");
    const QByteArray lengths = dumpOf(kernel, "11", "lengths");
    QList<int> values;
    for (int i = 0; i < 11; ++i)
        values << elementOf<int>(lengths, i);
    QCOMPARE(values, QList({8, 7, 6, 5, 4, 3, 2, 1, 3, 2, 1}));
}

void PointerTest::argumentsShareABufferOrAreNull()
{
    const QString kernel = writeKernel(m_box, m_api, shiftKernel);
    const QStringList common{"-D",    "STEP=0",    "-D",    "ALWAYS=0",
                             "--arg", "bias=null", "--arg", "a=:iota"};
    QCOMPARE(elementOf<int>(dumpOf(kernel, "10", "a", common + QStringList{"--arg", "b=a"}), 3),
             10);
    const QByteArray shifted = dumpOf(kernel, "10", "a", common + QStringList{"--arg", "b=a+1024"});
    QCOMPARE(shifted.size(), 4 * 1034);
    QCOMPARE(elementOf<int>(shifted, 1027), 10);

    const auto odd = run(kernel, "10", common + QStringList{"--arg", "b=a + 11"});
    QCOMPARE(odd->statuses(), m_api == Api::Cuda ? "ok" : "launch-error");
    if (m_api == Api::OpenCl)
        QCONTAINS(odd->out(), "starts at byte 44 of 'a', but on this device a sub-buffer must");
    QCONTAINS(run(kernel, "10", common + QStringList{"--arg", "n=null"})->out(), "cannot be null");
}

/// A scenario that knows no types, and states bytes and byte offsets alone.
QString PointerTest::writeRawScenario()
{
    return writeScenario(m_box, m_api, R"(
        typedef struct { int add; int unused; u64 out; } Value;
        typedef struct { u64 skip; GLOBAL const int *rows[3]; } Table;
        KERNEL k(Value value, GLOBAL const Table *table, GLOBAL const int *part, GLOBAL int *none
        #ifndef __CUDACC__
                 , __local int *scratch
        #endif
        ) {
            ((GLOBAL int *)value.out)[ID] = table->rows[ID][1] + value.add + part[0] + (none != 0);
        })",
                         QByteArray(R"toml(
        results.total = { buffer = 'out', reduce = 'sum' }
        [buffers]
        out = { type = 'int', count = 8 }
        data = { type = 'int', count = 2000, fill = 'iota' }
        table = { type = 'uchar', count = 32, fill = 255, pointers = ['8: data', '16: data + bytes(40), count = 2, step = 400'] }
        [[launch]]
        kernel = 'k'
        global = [3]
        args = ['hex(00010000 ffffffff 1122334455667788, 8: out + bytes(20))', 'table', 'sub(data, bytes(4096), bytes(4))', 'null')toml") +
                             (m_api == Api::Cuda ? "]" : ", 'local(bytes(10))']"));
}

void PointerTest::rawBytesHoldPointers()
{
    const QString scenario = writeRawScenario();
    QCOMPARE(totalOf(scenario, "1"), QString::number(1 + 11 + 111 + 3 * (256 + 1024)));
    expectClean(*study("diagnose", scenario, "1"));
    m_box.write("k.toml", m_box.read("k.toml").replace("7788,", "7788 99,"));
    QCONTAINS(totalOf(scenario, "1"), "Parameter 'value' of 'k' has 16 bytes, but is given 17.");
}

void PointerTest::swapsMoveStoredPointers()
{
    const QString scenario = writeScenario(m_box, m_api, R"(
        typedef struct { GLOBAL const int *from; GLOBAL int *to; } Grids;
        KERNEL k(GLOBAL const Grids *grids) { grids->to[ID] = 2 * grids->from[ID] + 1; })",
                                           R"toml(
        steps = 6
        swap = [['old', 'new']]
        results.total = { buffer = 'new', reduce = 'sum' }
        launch = { kernel = 'k', args = ['grids'] }
        [buffers]
        old = { type = 'int', count = 'n', fill = 1 }
        new = { type = 'int', count = 'n' }
        grids = { type = 'ulong', count = 2, pointers = ['0: old', '8: new'] })toml");
    const auto kwb = study("run", scenario, "64", {"--samples", "3"});
    QVERIFY2(kwb->point()["results"]["total"] == 64 * 127, qPrintable(transcriptOf(*kwb)));
    expectClean(*study("diagnose", scenario, "64"));
    QCONTAINS(reproduce(scenario, "64"), "total = 8128\nok");
}

void PointerTest::membersByValueFollowSwapsAndSteps()
{
    if (m_api != Api::Cuda)
        QSKIP("OpenCL C does not allow a pointer in a struct that is passed by value.");
    const QString scenario = writeScenario(m_box, m_api, R"(
        struct Grids { short gain[2]; const int *from; int add; int *to; };
        KERNEL k(Grids g) { g.to[ID] = g.gain[1] * g.from[ID] + g.add; })",
                                           R"toml(
        steps = 4
        swap = [['old', 'new']]
        results.total = { buffer = 'new', reduce = 'sum' }
        launch = { kernel = 'k', args = ['g.gain = 10', 'g.from = old', 'g.to = new', 'g.add = step + 2'] }
        buffers.old = { type = 'int', count = 'n', fill = 1 }
        buffers.new = { type = 'int', count = 'n' })toml");
    QCOMPARE(totalOf(scenario, "2"), "24690");
    QCONTAINS(reproduce(scenario, "2"), "total = 24690\nok");
}

void PointerTest::faultsThroughStoredPointersGetTheirLine()
{
    const QString kernel = writeKernel(m_box, m_api, scaleKernel);
    expectClean(*study("diagnose", kernel, "100", {"-D", "EXTRA=1"}));
    const auto overrun = study("diagnose", kernel, "100", {"-D", "EXTRA=2"});
    QCOMPARE(faultsOf(*overrun), {"out-of-bounds:6"});
    QCONTAINS(overrun->out(), "Writes job_out[200], but 'job_out' has 200 elements.");
    const auto null = study("diagnose", kernel, "100", {"-D", "EXTRA=1", "--arg", "job.in=null"});
    QCOMPARE(faultsOf(*null), {"out-of-bounds:6"});
    QCONTAINS(null->out(), "Reads through a null pointer.");
}

void PointerTest::faultsThroughArgumentsGetTheirLine()
{
    const QString kernel = writeKernel(m_box, m_api, shiftKernel);
    const auto diagnose = [&](const QString &step, const QStringList &arguments) {
        QStringList options{"-D", "STEP=" + step, "-D", "ALWAYS=1"};
        for (const QString &each : arguments)
            options << "--arg" << each;
        return study("diagnose", kernel, "256", options);
    };
    QCOMPARE(faultsOf(*diagnose("1", {"b=a"})), {"race:5"});
    QCOMPARE(faultsOf(*diagnose("1", {"bias=null"})), {"out-of-bounds:5"});
    const QStringList halves{"a=3 * n", "b=sub(a, n, n)", "bias=a + 2 * n", "a=sub(a, 0, n)"};
    expectClean(*diagnose("1", halves));
    const auto overrun = diagnose("2", halves);
    QCOMPARE(faultsOf(*overrun), {"out-of-bounds:5"});
    QCONTAINS(overrun->out(), "Reads (a + 0)[256], but '(a + 0)' has 256 elements.");
}

void PointerTest::aSecondLaunchFollowsPointersThatTheFirstStored()
{
    const QString scenario = writeScenario(m_box, m_api, R"(
        typedef struct { GLOBAL float *to; } Slot;
        KERNEL link(GLOBAL Slot *slots, GLOBAL float *data) { slots[ID].to = data + ID + SHIFT; }
        KERNEL use(GLOBAL const Slot *slots) { *slots[ID].to += 1; })",
                                           R"toml(
        defines.SHIFT = 0
        buffers.data = { type = 'float', count = 'n' }
        buffers.slots = { type = 'float*', count = 'n', pointers = ['0: null'] }
        launch = [{ kernel = 'link', args = ['slots', 'data'] }, { kernel = 'use', args = ['slots'] }])toml");
    expectClean(*study("diagnose", scenario, "128"));
    QCOMPARE(faultsOf(*study("diagnose", scenario, "128", {"-D", "SHIFT=1"})), {"out-of-bounds:5"});
}

QString PointerTest::reproduce(const QString &scenario, const QString &n)
{
    const Sandbox box;
    const QString folder = box.path("reproducer");
    const auto kwb = study("reproduce", scenario, n, {"--out", folder});
    if (kwb->status() != 0)
        return transcriptOf(*kwb);
    QProcess shell;
    shell.setWorkingDirectory(folder);
    shell.setProcessChannelMode(QProcess::MergedChannels);
    shell.start("sh", {"-c", "cmake -B build -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror' >/dev/null "
                             "&& cmake --build build && build/reproducer"});
    shell.waitForFinished(300'000);
    return shell.readAll();
}

void PointerTest::aReproducerStoresThePointers()
{
    QCONTAINS(reproduce(writeRawScenario(), "1"), "total = 3963\nok");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<PointerTest>(argc, argv);
}

#include "PointerTest.moc"
