#include "common/data/Npy.h"
#include "support/DeviceFixture.h"
#include "support/VariableStandard.h"

#include <QProcess>

using namespace kwb;
using namespace kwb::test;

/// Tests `kwb reproduce`: writes reproducers, builds them with CMake and runs them.
class ReproducerTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void timesOutUnchunkedAndPassesInChunks();
    void hasTheSameDataAndArguments();
    void chunkedLaunchSizeIsRightInAComputedInclude();
    void showsAWrongResult();
    void showsATrap();
    void carriesVariablesFromLaunchToLaunch();
    void hasTexturesAndSurfaces();
    void stopsAtTheFirstBadStep();
    void keepsInitialNansAndTheOffset();
    void showsACrash();
    void showsABuildError();
    void refusesAFolderThatIsNotEmpty();

private:
    /// Writes, builds and runs a reproducer. Returns its output, or the error of the step that
    /// failed.
    QString reproduce(const QString &target, const QString &range, const QStringList &options = {});

    Sandbox m_box;
    int m_folderCount = 0;
    QJsonValue m_point; ///< the point that kwb measured for the latest reproducer
};

QString ReproducerTest::reproduce(const QString &target, const QString &range,
                                  const QStringList &options)
{
    const QString folder = m_box.path(QString("a folder/%1").arg(++m_folderCount));
    const auto kwb = study("reproduce", target, range, QStringList{"--out", folder} + options);
    if (kwb->status() != 0)
        return kwb->err();
    m_point = kwb->point();
    QProcess shell;
    shell.setWorkingDirectory(folder);
    shell.setProcessChannelMode(QProcess::MergedChannels);
    shell.start("sh",
                {"-c",
                 "cmake -B build -DCMAKE_BUILD_TYPE=$0 -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror' "
                 ">/dev/null && "
                 "cmake --build build >log || { cat log; exit; }; build/reproducer; echo exit $?",
                 m_gpu ? "Release" : "None"});
    shell.waitForFinished(300'000);
    return shell.readAll();
}

void ReproducerTest::timesOutUnchunkedAndPassesInChunks()
{
    // Mesa runs this kernel some fifty times slower than the other drivers for CPUs.
    const QString n = m_gpu ? "2e8" : m_driver.startsWith("rusticl") ? "6e5" : "8e6";
    const QStringList watchdog{"--watchdog", m_gpu ? "500ms" : "400ms"};
    const QString whole =
        reproduce("trial-division/original", n, watchdog + QStringList{"--chunk", "off"});
    QCONTAINS(whole, "timeout: a launch of strike_composites");
    QCONTAINS(whole, "exit 1");
    QCONTAINS(QString(m_box.read("a folder/1/README.md")), "overran the");

    const QString chunked = reproduce("trial-division/original", n, watchdog);
    QCONTAINS(chunked, QString("primes = %1\n").arg(m_point["results"]["primes"].toInteger()));
    QCONTAINS(chunked, "ok\nexit 0");
}

void ReproducerTest::hasTheSameDataAndArguments()
{
    const std::string file = npyHeader(DataType::fromScalar(Scalar::UChar), 3) + "\1\2\3";
    m_box.write("given.npy", QByteArray::fromStdString(file));
    const QString scenario = writeScenario(m_box, m_api, R"(
        #ifdef __CUDACC__
        #define PLACE (((blockIdx.y * blockDim.y + threadIdx.y) * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x)
        #else
        #define PLACE (get_global_id(1) * get_global_size(0) + get_group_id(0) * 4 + get_local_id(0))
        #endif
        KERNEL k(GLOBAL u64 *out, GLOBAL const float2 *f, GLOBAL const short *s, GLOBAL const u64 *r, GLOBAL const u32 *p,
                 GLOBAL const unsigned char *given, u32 primes, int2 pair, float half1,
                 GLOBAL const int *starts, GLOBAL const int *order, GLOBAL const int *lists) {
            const u64 i = PLACE;
            out[i] += (u64)(f[i].y * 16777216.0f) * 3 + s[i] * i + r[i] + p[i % primes] + given[i % 3] + pair.y + (u64)(half1 * 4) + STEP * i;
            out[i] += (starts[i] + 3 * order[i] + 7 * lists[i]) * i;
        })",
                                           R"toml(
        defines.STEP = "{n}"
        launch = { kernel = 'k', global = [20, 'n'], local = [4, 2], args = ['out', 'f', 's', 'r', 'p', 'given', 'p.count', '{1, -2}', 0.5, 'starts', 'order', 'lists'] }
        results.total = { buffer = 'out', reduce = 'sum' }
        [buffers]
        out = { type = 'ulong', count = '20 * n', fill = 'iota(5)' }
        f = { type = 'float2', count = '20 * n', fill = 'random' }
        s = { type = 'short', count = '20 * n', fill = 'random(-300, 300)' }
        r = { type = 'ulong', count = '20 * n', fill = 'runs(12)' }
        starts = { type = 'int', count = '20 * n', fill = 'rising(3)' }
        order = { type = 'int', count = '20 * n', fill = 'shuffled(n)' }
        lists = { type = 'int', count = '20 * n', fill = 'others(n, 20)' }
        p = { type = 'uint', fill = 'primes(100)' }
        given = { type = 'uchar', fill = '@given.npy' })toml");
    const QString output = reproduce(scenario, "400", {"--seed", "7", "--chunk", "1us"});
    QCONTAINS(output, "total = " + m_point["results"]["total"].toVariant().toString() + '\n');
    QCONTAINS(output, " launches\n");
}

void ReproducerTest::chunkedLaunchSizeIsRightInAComputedInclude()
{
    const QString header = m_box.write("stride.h", R"(
        #ifdef __CUDACC__
        __device__ int stride() { int n; asm("mov.u32 %0, %%nctaid.x;" : "=r"(n)); return 16 * n; }
        #else
        int stride(void) { return get_global_size(0); }
        #endif
    )");
    const QString scenario =
        writeScenario(m_box, m_api, "#define HEADER \"" + header.toUtf8() + R"("
        #include HEADER
        KERNEL k(GLOBAL u32 *out, int n) { for (int i = ID; i < n; i += stride()) out[i] += 1; })",
                      R"(
        buffers.out = { type = 'uint', count = 'n' }
        launch = { kernel = 'k', global = 'n / 4', local = 16, args = ['out', 'n'] }
        results.total = { buffer = 'out', reduce = 'sum' })");
    QCONTAINS(reproduce(scenario, "65536", {"--chunk", "1us"}), "total = 65536\n");
}

void ReproducerTest::showsAWrongResult()
{
    QCONTAINS(reproduce("pow/exp-log", "100"), "wrong-result: out[");
    SKIP_IF_LOOPS_ARE_LIMITED();
    QCONTAINS(reproduce("sieve/original", "1e6"),
              "wrong-result: primes is 119869, but should be 78498");
}

void ReproducerTest::carriesVariablesFromLaunchToLaunch()
{
    if (m_driver.startsWith("rusticl") || m_driver.contains("Computing Language 3."))
        QSKIP("The driver gives no access to program-scope variables.");
    const QByteArray variables =
        m_api == Api::Cuda ? "namespace { __device__ int total = 5; } __constant__ int gain[2];"
                           : "__global int total = 5; __global int gain[2];";
    const QByteArray code = "KERNEL add(int at) { total += gain[at]; }\n"
                            "KERNEL show(GLOBAL int *out) { *out = total * gain[0]; }";
    const QString file = writeScenario(
        m_box, m_api, variables + code,
        "buffers.out = { type = 'int', count = 1 }\n"
        "buffers.g = { type = 'int', fill = [10, 2], variable = 'gain' }\n"
        "results.shown = { buffer = 'out' }\n"
        "launch = [{ kernel = 'add', args = [1] }, { kernel = 'show', args = ['out'] }]\n" +
            (m_api == Api::Cuda ? QByteArray()
                                : "options = ['" + variableStandard(m_driver).toUtf8() + "']"));
    QCONTAINS(reproduce(file, "1"), "shown = 70\n");
}

void ReproducerTest::hasTexturesAndSurfaces()
{
    if (m_api != Api::Cuda)
        QSKIP("Textures and surfaces exist only in CUDA.");
    const QByteArray code =
        "texture<int> list;\n"
        "KERNEL k(cudaTextureObject_t in, cudaSurfaceObject_t out) {\n"
        "    surf1DLayeredwrite(tex2D<float>(in, 1, 1.5f) + tex1Dfetch(list, 3), out, 4, 1); }";
    const QString file =
        writeScenario(m_box, m_api, code,
                      "launch = [{ kernel = 'k', args = ['in', 'out'] }]\n"
                      "results.last = { buffer = 'out', index = 3 }\n[buffers]\n"
                      "list = { image = '1d-buffer', size = [4], format = 'r-int32', fill = "
                      "'iota', variable = 'list' }\n"
                      "in = { image = '2d', size = [2, 2], format = 'r-float', fill = 'iota', "
                      "sampler = 'linear' }\n"
                      "out = { image = '1d-array', size = [2, 2], format = 'r-float' }");
    QCONTAINS(reproduce(file, "1"), "last = 5.5\n");
}

void ReproducerTest::stopsAtTheFirstBadStep()
{
    // The factors 1, 2, 4, 1, ... pass 2^128, which is beyond a float, in step 128.
    const QString file = writeKernel(m_box, m_api, R"(
        KERNEL grow(GLOBAL const float *in, GLOBAL float *out, int k) { out[ID] = in[ID] * k; })");
    QCONTAINS(reproduce(file, "64",
                        {"--steps", "300", "--swap", "in,out", "--arg", "in=n:1", "--arg",
                         "k=2^min(step % 3, 2)"}),
              "non-finite-output: out[0] is inf, at step 128\nexit 1");
    QCOMPARE(m_point["findings"][0]["step"].toInt(), 128);
}

void ReproducerTest::showsATrap()
{
    QCONTAINS(reproduce("host-traps/constant-folding", "100"), "host-fp-trap: SIGFPE in ");
    QCONTAINS(reproduce("host-traps/fixed", "100"), "ok\nexit 0");
}

void ReproducerTest::keepsInitialNansAndTheOffset()
{
    // The store makes a bfloat16 infinity. In OpenCL, only the offset leads to it.
    const QByteArray code = "KERNEL k(GLOBAL unsigned short *out, int now) {"
                            " if (now == 2 && ID == 3) out[ID] = 0x7f80; }";
    const QByteArray body =
        "steps = 4\nswap = ['a', 'b']\n[buffers]\n"
        "a = { type = 'bfloat16', count = 4, fill = [nan, 259], allow_non_finite = 'initial' }\n"
        "b = { type = 'bfloat16', count = 4, fill = 'random' }\n"
        "[results]\ntotal = { buffer = 'a', reduce = 'sum' }\n"
        "[[launch]]\nkernel = 'k'\nargs = ['a', 'now = step']\n";
    const QString file = writeScenario(
        m_box, m_api, code, body + (m_api == Api::Cuda ? "global = 4" : "global = 2\noffset = 2"));
    QCONTAINS(reproduce(file, "1"), "non-finite-output: a[3] is inf, at step 2");

    const QString sound = reproduce(file, "1", {"--arg", "now=0"});
    QCONTAINS(sound, "exit 0");
    QCONTAINS(sound, "total = " + QString::number(m_point["results"]["total"].toDouble(), 'g', 9));
}

void ReproducerTest::showsACrash()
{
    const QString kernel = writeKernel(m_box, m_api,
                                       "KERNEL k(GLOBAL float *out, int n) { out[ID] = n > 99 ? "
                                       "out[(u64)n << 33] : sqrt(-1 - out[ID]); }");
    QCONTAINS(reproduce(kernel, "100", {"--arg", "out=n"}), "crash: ");
    QCONTAINS(reproduce(kernel, "64", {"--arg", "out=n"}), "non-finite-output: out[0] is ");
}

void ReproducerTest::showsABuildError()
{
    const QString output =
        reproduce(writeKernel(m_box, m_api, "KERNEL k(GLOBAL int *out) { *out = nothing; }"), "1");
    QCONTAINS(output, "nothing");
    QCONTAINS(output, "build-error: ");
}

void ReproducerTest::refusesAFolderThatIsNotEmpty()
{
    m_box.write("mine/main.cpp", "mine");
    const auto kwb = study("reproduce", "square/basic", "10", {"--out", m_box.path("mine")});
    QCOMPARE(kwb->status(), 2);
    QCONTAINS(kwb->err(), "not an empty folder");
    QCOMPARE(m_box.read("mine/main.cpp"), "mine");
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<ReproducerTest>(argc, argv);
}

#include "ReproducerTest.moc"
