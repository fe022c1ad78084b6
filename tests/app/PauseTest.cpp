#include "support/DeviceFixture.h"
#include "support/LoopKernels.h"

#include <QProcess>

using namespace kwb;
using namespace kwb::test;

/// Runs kernels with --pause on. Only NVIDIA's GPUs can pause, so most of this needs KWB_TEST_GPU.
class PauseTest : public DeviceFixture
{
    Q_OBJECT

private slots:
    void badSettingsAreRefused();
    void anotherDeviceIsDeclinedWithTheReason();
    void generatedKernelsGiveEqualBits_data();
    void generatedKernelsGiveEqualBits();
    void moreGroupsThanAreResidentGiveEqualBits();
    void shufflesMayMeetAcrossBranches();
    void roundingStaysTheSame();
    void aDemandingKernelGivesEqualBits();
    void anInterruptEndsAPausedLaunch();
    void groupsMayWaitForEachOther();
    void timeStepsAndVariablesSurvivePauses();
    void unsplittableAdvisesPausingWhichCures();
    void anEndlessKernelEndsAtTheLimit();
    void aReproducerResumesTheKernel();

private:
    bool canPause() const { return m_api == Api::Cuda || m_driver.startsWith("NVIDIA"); }
};

#define SKIP_UNLESS_PAUSABLE()                                                                     \
    if (!canPause())                                                                               \
    QSKIP("Only NVIDIA's GPUs can pause.")

/// Requires that the run paused, and that its output is that of a whole, unmodified launch.
#define VERIFY_EQUAL_WHEN_PAUSED(kwb)                                                              \
    QVERIFY2((kwb)->point()["check"] == "passed" && (kwb)->point()["pauses"].toInt() > 0 &&        \
                 !(kwb)->out().contains("not-paused"),                                             \
             qPrintable((kwb)->statuses() + findingsOf((kwb)->point())))

namespace {

const QStringList oftenPaused{"--pause", "on", "--chunk", "1us", "--compare-unchunked"};
constexpr const char *longThread = R"(
    KERNEL k(GLOBAL u32 *out, u32 n) {
        u32 x = ID;
        for (u32 i = 0; i < n; ++i)
            x = x * x + i;
        out[ID] = x;
    })";

QString findingsOf(const QJsonValue &point)
{
    QStringList lines;
    for (const QJsonValue finding : point["findings"].toArray())
        lines << finding["kind"].toString() + ": " + finding["message"].toString() + ' ' +
                     finding["advice"].toString();
    return lines.join('\n');
}

} // namespace

void PauseTest::badSettingsAreRefused()
{
    QCONTAINS(run("square/basic", "1", {"--pause", "maybe"})->err(), "neither on nor off");
    QCONTAINS(run("square/basic", "1", {"--pause", "on", "--chunk", "off"})->err(), "--chunk 50ms");
}

void PauseTest::anotherDeviceIsDeclinedWithTheReason()
{
    if (canPause())
        QSKIP("This device can pause.");
    const auto kwb = run("square/basic", "100", {"--pause", "on", "--pause-limit", "5s"});
    QCOMPARE(kwb->statuses(), "ok");
    QCOMPARE(kwb->point()["pauses"], 0);
    QCOMPARE(kwb->json()["pause"], true);
    QCOMPARE(kwb->json()["pause_limit_ms"], 5000);
    QCONTAINS(findingsOf(kwb->point()),
              "not-paused: 'square' is built by a driver that gives no PTX");
}

void PauseTest::generatedKernelsGiveEqualBits_data()
{
    QTest::addColumn<unsigned>("firstSeed");
    QTest::addColumn<bool>("isLarge");
    // KWB_TEST_SEED moves on to other kernels.
    const auto start = static_cast<unsigned>(qEnvironmentVariableIntValue("KWB_TEST_SEED"));
    for (unsigned batch = 0; batch < 4; ++batch)
        QTest::addRow("batch%u", batch) << start + 8 * batch << false;
    QTest::newRow("moreGroupsThanAreResident") << start + 32 << true;
}

void PauseTest::generatedKernelsGiveEqualBits()
{
    SKIP_UNLESS_PAUSABLE();
    QFETCH(const unsigned, firstSeed);
    QFETCH(const bool, isLarge);
    constexpr unsigned count = 8;
    const bool isCuda = m_api == Api::Cuda;
    const Sandbox box;
    const char *source = isCuda ? "k.cu" : "k.cl";
    box.write(source, LoopKernels::program(m_api, firstSeed, count).c_str());
    std::string buffers = fmt::format("format = 1\nsource = '{}'\n[buffers]\n", source);
    std::string launches;
    for (unsigned seed = firstSeed; seed < firstSeed + count; ++seed) {
        constexpr std::array<std::pair<int, int>, 5> shapes{
            {{48, 1}, {64, 1}, {16, 6}, {32, 32}, {160, 1}}};
        const auto [width, height] = shapes[seed % shapes.size()];
        const int rows = isLarge ? 500'000 / (width * height) : 2;
        buffers += fmt::format("out{0} = {{ type = 'uint', count = {1} }}\n"
                               "totals{0} = {{ type = 'uint', count = 8 }}\n",
                               seed, 3 * rows * width * height);
        launches +=
            fmt::format("[[launch]]\nkernel = 'k{0}'\ngroups = [3, {3}]\nlocal = [{1}, {2}]\n"
                        "args = ['out{0}', 'totals{0}', 'n'",
                        seed, width, height, rows) +
            fmt::format(fmt::runtime(isCuda ? "]\nshared = {}\n" : ", 'local({})']\n"),
                        width * height);
    }
    const QString scenario = box.write("k.toml", (buffers + launches).c_str());
    if (!isLarge) {
        const auto often = run(scenario, "37", oftenPaused);
        VERIFY_EQUAL_WHEN_PAUSED(often);
    }
    // With a longer chunk time, counted loops test the deadline only once in many turns.
    const auto seldom = run(scenario, isLarge ? "401" : "9001",
                            {"--pause", "on", "--chunk", "150us", "--compare-unchunked"});
    VERIFY_EQUAL_WHEN_PAUSED(seldom);
}

void PauseTest::moreGroupsThanAreResidentGiveEqualBits()
{
    SKIP_UNLESS_PAUSABLE();
    const Sandbox box;
    const QString kernel = writeKernel(box, m_api, R"(
        KERNEL k(GLOBAL u32 *out) {
            u32 x = ID;
            for (u32 i = GROUP % 97 == 0 ? 3000 : 300; i > 0; --i)
                x = x * x + i;
            out[ID] += x;
        })");
    const auto kwb =
        run(kernel, "2e7",
            {"--local", "64", "--pause", "on", "--chunk", "100us", "--compare-unchunked"});
    VERIFY_EQUAL_WHEN_PAUSED(kwb);
}

void PauseTest::shufflesMayMeetAcrossBranches()
{
    if (m_api != Api::Cuda)
        QSKIP("Only CUDA has these shuffles.");
    const Sandbox box;
    const QString kernel = writeKernel(box, m_api, R"(
        KERNEL k(GLOBAL u32 *out, u32 n) {
            u32 x = ID;
            if (x & 1) {
                x += __shfl_xor_sync(~0u, x, 1);
                x ^= __shfl_xor_sync(~0u, x, 3);
            } else {
                x -= __shfl_xor_sync(~0u, x * 3, 1);
                for (u32 i = 0; i < n; ++i)
                    x = x * x + i;
                x += 5 * __shfl_xor_sync(~0u, x + 1, 3);
            }
            out[ID] = x;
        })");
    const auto kwb = run(kernel, "256", oftenPaused);
    VERIFY_EQUAL_WHEN_PAUSED(kwb);
}

void PauseTest::roundingStaysTheSame()
{
    if (m_api != Api::Cuda)
        QSKIP("This is written in CUDA.");
    // The assembler may fuse a product with an addition in the next turn, or behind a barrier.
    const Sandbox box;
    const QString kernel = writeKernel(box, m_api, R"(
        KERNEL k(float *out, int n) {
            float x = ID * 0.001f, y = x, product, sum;
            for (int i = 0; i < n; ++i)
                x = (x + 0.37f) * 0.9993f;
            for (int i = 0; i < n; ++i) {
                asm volatile("mul.f32 %0, %1, 0f3F7FF001;" : "=f"(product) : "f"(y));
                __syncthreads();
                asm volatile("add.f32 %0, %1, 0f3DCCCCCD;" : "=f"(sum) : "f"(product));
                y = sum;
            }
            out[2 * ID] = x;
            out[2 * ID + 1] = y;
        })");
    const auto kwb =
        run(kernel, "333", oftenPaused + QStringList{"--global", "256", "--arg", "out=512"});
    VERIFY_EQUAL_WHEN_PAUSED(kwb);
}

void PauseTest::aDemandingKernelGivesEqualBits()
{
    if (m_api != Api::Cuda)
        QSKIP("This is written in CUDA.");
    // It has all the registers that its block may have, much shared memory, asynchronous copies, a
    // table of branches, and a recursive call.
    const Sandbox box;
    const QString scenario = writeScenario(box, m_api, R"(
        __device__ __noinline__ u32 fib(u32 n) { return n < 2 ? n : fib(n - 1) * 3 ^ fib(n - 2); }
        KERNEL k(const u32 *in, u32 *out, u32 n) {
            extern __shared__ u32 tile[];
            u32 x[48];
            _Pragma("unroll") for (int i = 0; i < 48; ++i) x[i] = in[threadIdx.x + i];
            for (u32 turn = 0; turn < n; ++turn) {
                const u32 to = __cvta_generic_to_shared(tile + threadIdx.x * 25 + turn);
                asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in + turn));
                for (u32 more = x[0] % 40; more > 0; --more) {
                    _Pragma("unroll") for (int i = 0; i < 48; ++i) x[i] += x[(i + 1) % 48] * more;
                }
                asm volatile("{ t: .branchtargets a, b; brx.idx %1, t; a: add.u32 %0, %0, 7; b: }"
                             : "+r"(x[1]) : "r"(x[2] & 1));
                asm volatile("cp.async.wait_all;" ::: "memory");
                x[3] += __syncthreads_count(x[4] & 1) + fib(x[5] & 3);
                x[6] += tile[(threadIdx.x ^ 700) * 25 + turn];
            }
            _Pragma("unroll") for (int i = 0; i < 48; ++i) out[ID] ^= x[i];
        })",
                                           R"(
        buffers.in = { type = "uint", count = 2000, fill = 'random(0, 4000000000)' }
        buffers.out = { type = "uint", count = 2048 }
        [[launch]]
        kernel = "k"
        groups = [2]
        local = [1024]
        shared = 102400
        args = ["in", "out", "n"])");
    for (const char *option : {"--build-option=-lineinfo", "--build-option=-G"}) {
        const auto kwb = run(scenario, "3",
                             oftenPaused + QStringList{option, "--build-option=-maxrregcount=64"});
        QVERIFY2(kwb->point()["check"] == "passed" && kwb->point()["pauses"].toInt() > 0,
                 qPrintable(findingsOf(kwb->point()) + kwb->err()));
        QCONTAINS(findingsOf(kwb->point()), "inside a recursive or indirect call of 'fib'");
    }
}

void PauseTest::anInterruptEndsAPausedLaunch()
{
    SKIP_UNLESS_PAUSABLE();
    const Sandbox box;
    const QString kernel = writeKernel(box, m_api, R"(
        KERNEL k(GLOBAL volatile u32 *out) { printf("begun\n"); while (*out == 0) {} })");
    const auto kwb =
        run(kernel, "1", {"--arg", "out=64:zero", "--pause", "on", "--pause-limit", "5s"});
    QVERIFY(kwb->awaitError("begun"));
    kwb->stop(ChildProcess::Stop::Ask);
    QCOMPARE(kwb->status(), 130);
}

void PauseTest::groupsMayWaitForEachOther()
{
    SKIP_UNLESS_PAUSABLE();
    const Sandbox box;
    const QString scenario = writeScenario(box, m_api, R"(
        KERNEL k(GLOBAL volatile u32 *chain) {
            while (ID < 39 && chain[ID + 1] == 0) {}
            chain[ID] = ID < 39 ? chain[ID + 1] + 1 : 1;
        })",
                                           R"(
        buffers.chain = { type = "uint", count = 40 }
        results.first = { buffer = "chain", reduce = "max" }
        launch = [{ kernel = "k", groups = [40], local = [1], args = ["chain"] }])");
    const auto kwb = run(scenario, "1", {"--pause", "on", "--chunk", "1us"});
    QCOMPARE(kwb->statuses(), "ok");
    QCOMPARE(kwb->point()["results"]["first"], 40);
}

void PauseTest::timeStepsAndVariablesSurvivePauses()
{
    SKIP_UNLESS_PAUSABLE();
    const Sandbox box;
    const QByteArray table = m_api == Api::Cuda ? "__device__" : "__constant";
    const QString kernel = writeKernel(box, m_api, table + R"( u32 table[3] = {3, 5, 7};
        KERNEL k(GLOBAL u32 *from, GLOBAL u32 *to, u32 n) {
            u32 x = from[(ID + 1) % n];
            for (u32 i = 0; i < n; ++i)
                x = x * table[x % 3] + i;
            to[ID] = x;
        })");
    const auto kwb =
        run(kernel, "64", oftenPaused + QStringList{"--steps", "5", "--swap", "from,to"});
    VERIFY_EQUAL_WHEN_PAUSED(kwb);
}

void PauseTest::unsplittableAdvisesPausingWhichCures()
{
    SKIP_UNLESS_PAUSABLE();
    const Sandbox box;
    const QString kernel = writeKernel(box, m_api, longThread);
    const QStringList options{"--global", "1", "--arg", "out=64", "--watchdog", "200ms"};
    QCONTAINS(findingsOf(run(kernel, "2e8", options)->point()), "--pause on");
    const auto kwb = run(kernel, "2e8", options + QStringList{"--pause", "on"});
    QCOMPARE(kwb->statuses(), "ok");
    QCONTAINS(findingsOf(kwb->point()), "paused: 'k' outlasted");
}

void PauseTest::anEndlessKernelEndsAtTheLimit()
{
    SKIP_UNLESS_PAUSABLE();
    const Sandbox box;
    const QString kernel =
        writeKernel(box, m_api, "KERNEL k(GLOBAL volatile u32 *out) { while (*out == 0) {} }");
    const auto kwb =
        run(kernel, "1", {"--arg", "out=64:zero", "--pause", "on", "--pause-limit", "300ms"});
    QCOMPARE(kwb->statuses(), "timeout");
    QCONTAINS(findingsOf(kwb->point()), "had not ended after 300 ms in all");
    QCONTAINS(findingsOf(kwb->point()), "--pause-limit");
}

void PauseTest::aReproducerResumesTheKernel()
{
    SKIP_UNLESS_PAUSABLE();
    const Sandbox box;
    const QString scenario = writeScenario(box, m_api, longThread, R"(
        buffers.out = { type = "uint", count = 192 }
        results.total = { buffer = "out", reduce = "sum" }
        launch = [{ kernel = "k", groups = [3], local = [64], args = ["out", "n"] }])");
    const auto kwb = study("reproduce", scenario, "3e6",
                           {"--pause", "on", "--chunk", "1ms", "--out", box.path("out")});
    QCOMPARE(kwb->statuses(), "ok");
    QProcess shell;
    shell.setWorkingDirectory(box.path("out"));
    shell.setProcessChannelMode(QProcess::MergedChannels);
    shell.start("sh", {"-c", "cmake -B build && cmake --build build && build/reproducer"});
    QVERIFY(shell.waitForFinished(300'000));
    const QString output = shell.readAll();
    QCONTAINS(output, " launches");
    QCONTAINS(output, QString::number(kwb->point()["results"]["total"].toInteger()));
}

int main(int argc, char **argv)
{
    return DeviceFixture::exec<PauseTest>(argc, argv);
}

#include "PauseTest.moc"
